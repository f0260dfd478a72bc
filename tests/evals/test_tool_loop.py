"""A model that calls tools, against a stand-in provider."""

import json

import pytest
from kernels import command, write_notebook
from provider import ANTHROPIC, BOTH, KEY, OPENAI, Calls, Refusal, results_in, text_in, tools_in

STOCK = '''
@kit.tool(read_only=True)
def stock(product: one_of(STOCK)) -> dict:
    """Say how many are left."""
    return {"count": STOCK[product]}
'''
RESERVE = '''
@kit.tool
def reserve(product: one_of(STOCK), count: int = 1) -> str:
    """Set products aside."""
    RESERVED.append([product, count])
    return "Reserved."
'''
EVALUATION = """
orders = evaluation("order", cases=[{"product": "kettle"}, {"product": "teapot"}], stubs=STUBS)
orders.score(lambda reply, product: reply.called("reserve", product=product), name="reserves")
"""
SETUP = [
    "from prompt_kit import ToolError, image, kit, one_of\nfrom prompt_kit.evals import evaluation, judge, run",
    "STOCK, RESERVED, STUBS = {'kettle': 3, 'teapot': 0}, [], {}",
    STOCK,
    RESERVE,
    "%%prompt order --quiet\nproduct: str\n---\nOrder a {{ product }}",
    EVALUATION,
]


def ordering(body):
    """It looks, reserves what there is, and answers."""
    if "You are judging" in text_in(body):
        return "PASS"
    product, results = "kettle" if "kettle" in json.dumps(body["messages"]) else "teapot", results_in(body)
    results = [each for each in results if "Order a" not in each]
    if not results:
        return Calls(("stock", {"product": product}), said="Let me look.")
    return Calls(("reserve", {"product": product})) if len(results) == 1 and "0" not in results[0] else "Done."


def calling(*calls):
    return lambda body: "Done." if results_in(body) else Calls(*calls)


@pytest.fixture
def shop(with_models, provider):
    provider.respond = ordering
    with_models.run(*SETUP, f"%prompt model {OPENAI}")
    with_models.eval = lambda flags="": json.loads(with_models.run(f"%prompt eval --json {flags}").stdout)
    with_models.calls = lambda more="": with_models.value(
        f"[[each.text, each.is_error] for each in run('order', product='kettle', {more}).calls]"
    )
    return with_models


@pytest.mark.parametrize("model", BOTH)
def test_a_run_carries_out_what_reads_and_notes_what_writes(shop, provider, model):
    shop.run(f"reply = run('order', product='kettle', model='{model}')")
    assert shop.value("[reply.text, reply.usage.input_tokens, RESERVED]") == ["Done.", 3000, []]
    assert results_in(provider.requests[-1]) == ['{"count": 3}', "The call was accepted."]
    assert tools_in(provider.requests[0])["stock"]["description"] == "Say how many are left."
    asked = "reply.called('stock'), reply.called('reserve', product='kettle'), reply.called('reserve', count=1)"
    assert shop.value(f"[{asked}]") == [True, True, False]
    assert "Did you mean 'reserve'?" in shop.attempt("assert not reply.called('resreve')").error
    html = shop.run(f"%prompt run order product=kettle --model {model}").html
    assert all(words in html for words in ("Let me look.", "stock({", "&quot;count&quot;: 3", "Not run", "Done."))


@pytest.mark.parametrize("model", BOTH)
def test_each_turn_is_recorded_under_all_that_was_sent(shop, provider, model):
    shop.run(f"%prompt model {model}")
    first = shop.eval()
    assert (first["calls"], first["results"][0]["mean"]) == (5, 0.5)
    assert [each["name"] for each in first["failures"][0]["cases"][0]["calls"]] == ["stock"]
    assert shop.eval() == shop.eval("--offline") == first | {"calls": 0}
    shop.run("STOCK['teapot'] = 2")
    changed = shop.eval()
    assert (changed["calls"], changed["comparisons"][0]["difference"]) == (2, 0.5)
    shop.run(STOCK.replace("are left", "there are"))
    assert shop.eval()["calls"] == 6
    assert (len(provider.requests), shop.value("RESERVED")) == (13, [])


def test_a_saved_run_is_scored_again_on_its_calls(shop):
    shop.eval("--update")
    shop.run("STOCK['kettle'] = 0")
    assert [(each["base"], each["difference"]) for each in shop.eval()["comparisons"]] == [("the saved run", -0.5)]


def test_stubs_stand_in_and_only_the_real_function_writes(shop):
    assert shop.calls("stubs={'stock': {'count': 7}, 'reserve': lambda count: f'Kept {count}.'}") == [
        ['{"count": 7}', False],
        ["Kept 1.", False],
    ]
    shop.run("async def refuse(**given):\n    raise ToolError(f'No {given}')")
    assert shop.calls("stubs={'reserve': refuse}")[1] == ["No {'product': 'kettle', 'count': 1}", True]
    assert "ZeroDivisionError: division" in shop.value(
        "run('order', product='kettle', stubs={'stock': lambda: 1 / 0}).calls[0].note"
    )
    assert shop.value("RESERVED") == []
    shop.run("STUBS = {'reserve': reserve}", EVALUATION)
    shop.eval()
    assert shop.value("RESERVED") == [["kettle", 1]]


def test_a_stub_that_is_an_exception_is_raised(shop):
    assert shop.calls("stubs={'reserve': ToolError('Sold out.')}")[1] == ["Sold out.", True]
    assert shop.calls("stubs={'reserve': OSError('A detail.')}")[1] == ["Tool 'reserve' failed: OSError", True]


@pytest.mark.parametrize(("stubs", "meant"), [("'reserv': 1", "reserve"), ("'reserve': lambda cont: 1", "count")])
def test_a_misspelt_stub_costs_no_call(shop, provider, stubs, meant):
    shop.run(f"STUBS = {{{stubs}}}", EVALUATION)
    assert f"Did you mean '{meant}'?" in shop.fails("%prompt eval")
    assert not provider.requests


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        Refusal(404, "No endpoints found that support tool use."),
        Refusal(400, "Unsupported parameter: 'tools' is not supported with this model."),
        Refusal(500, "tools param requires --jinja flag"),
    ],
)
def test_a_model_that_takes_no_tools_can_be_offered_none(shop, provider, refusal):
    provider.respond = lambda body: refusal if "tools" in body else "Done."
    assert all(words in shop.fails("run('order', product='kettle')") for words in ("takes no tools", "--max-turns 0"))
    assert shop.value("run('order', product='kettle', max_turns=0).text") == "Done."
    shop.run("%prompt run order product=kettle --client codex --tools --max-turns 0")
    assert text_in(provider.requests[-1]) == "Order a kettle"
    shop.run("STUBS = {'stock': 1}", EVALUATION)
    report = shop.eval("--max-turns 0")
    assert (report["calls"], report["results"][0]["unscored"]) == (2, 0)


def test_a_result_that_ollama_cut_is_an_error(shop):
    """The provider always says that it read 1,000 tokens."""
    asked = "run('order', product='kettle', model='ollama:smol', stubs={'stock': 'word ' * %d}).text"
    assert shop.value(asked % 700) == "Done."
    assert "read only 1,000 tokens" in shop.fails(asked % 3000)


@pytest.mark.parametrize("model", BOTH)
def test_a_blank_result_is_put_into_words(shop, provider, model):
    assert shop.calls(f"model='{model}', stubs={{'stock': None, 'reserve': ' '}}") == [["", False], [" ", False]]
    assert results_in(provider.requests[-1]) == ["(no content)"] * 2


def test_a_tool_that_reads_cannot_reach_one_that_writes(shop):
    shop.run(STOCK.replace("return", "return kit.call('reserve', product=product).text  #"))
    assert "may write" in shop.calls()[0][0]
    assert shop.value("RESERVED") == []


@pytest.mark.parametrize("model", BOTH)
def test_a_bad_call_gets_a_result_to_act_on(shop, provider, model):
    shop.run("kit.limits.argument_bytes = 1000")
    bad = {
        "'stock'": ("stok", {}),
        "not a JSON object": ("stock", '{"product": ket'),
        "'kettle'": ("reserve", {"product": "ketle"}),
        "Missing argument": ("reserve", {}),
        "over the limit": ("reserve", {"product": "k" * 2000}),
    }
    provider.respond = calling(*bad.values())
    assert [is_error for _, is_error in shop.calls(f"model='{model}'")] == [True] * 5
    assert all(words in result for words, result in zip(bad, results_in(provider.requests[-1]), strict=True))


def test_odd_calls_are_replayed_for_free(shop, provider):
    odd = ["", "null", "[1]", '{"count": NaN}', '{"product": "\\ud800"}', '{"count": 1e400}', "[" * 5000]
    provider.respond = calling(("", {}), *(("reserve", each) for each in odd))
    assert [shop.eval("--update")["calls"], shop.eval()["calls"]] == [4, 0]
    assert [each["difference"] for each in shop.eval()["comparisons"]] == [0]


def test_the_last_turn_is_scored_as_it_is(shop, provider):
    provider.respond = lambda body: Calls(("reserve", {"product": "kettle"}))
    report = shop.eval("--max-turns 3")
    assert (report["calls"], report["results"][0]["mean"]) == (6, 0.5)
    assert "limit on turns" in report["failures"][0]["reason"]
    assert len(shop.calls()) == 10


def test_a_run_stops_at_its_limit_and_goes_on_from_there(shop, provider):
    assert "needs 2 calls" in shop.fails("%prompt eval --max-calls 1")
    assert not provider.requests
    shop.fails("%prompt eval --max-calls 3")
    assert len(provider.requests) == 3
    assert "limit on calls" in shop.fails("orders.run(max_calls=2, fresh=True)")
    assert shop.eval("--fresh --max-calls 3")["calls"] == 3


def test_a_judge_is_not_blamed_for_the_limit(shop):
    shop.run("orders.score(judge('It looks first.'), name='looks')")
    report = shop.attempt("%prompt eval --max-calls 5").text
    assert ("limit on calls" in report, "judge failed" in report) == (True, False)


def test_a_judge_sees_the_calls(shop, provider):
    shop.run("orders.score(judge('It looks first.'), name='looks')")
    assert shop.eval()["calls"] == 7
    judged = [each for each in provider.requests if "You are judging" in text_in(each)]
    assert any(
        '[tool call] stock({"product": "kettle"})\n\n[tool result] {"count": 3}' in text_in(each) for each in judged
    )
    assert not any(map(tools_in, judged))


def test_a_client_shows_its_own_part_of_a_result_and_shares_the_turns_before(shop, provider):
    assert shop.eval("--client claude-code")["calls"] == 8
    assert {'{"count": 3}', '{"count":3}'} <= {one for each in provider.requests for one in results_in(each)}
    assert shop.eval("--client claude-code")["calls"] == 0


@pytest.mark.parametrize("model", BOTH)
def test_a_client_with_no_prompts_gets_the_prompt_as_a_result(shop, provider, model):
    shop.run(f"%prompt run order product=kettle --client codex --tools --model {model}")
    assert results_in(provider.requests[0]) == ["Order a kettle"]
    assert list(tools_in(provider.requests[0])) == ["reserve", "stock", "order"]


def test_through_a_skill_the_model_itself_fetches_a_prompt_with_logic(with_models, provider):
    with_models.run("%%prompt plain\nSay {{ word }}.", "%%prompt next\nn: int\n---\nSay {{ n + 1 }}.")
    provider.respond = calling(("next", {"n": 2}))
    with_models.run(f"%prompt run next n=2 --client copilot-skill --model {OPENAI}")
    first, second = provider.requests
    assert "Call the tool `next`" in text_in(first) and "puts it here: 2\n" in text_in(first)
    assert (list(tools_in(first)), results_in(first), results_in(second)) == (["next"], [], ["Say 3."])


def test_an_evaluation_compares_the_skill_with_the_prompt(shop, provider):
    (compared,) = shop.eval("--client codex-skill")["comparisons"]
    assert compared["other"].endswith("through codex-skill")
    assert any("<skill>" in text_in(each) for each in provider.requests)


def test_an_image_reaches_the_model_and_a_dot_does_not(shop, provider):
    shop.run(
        "@kit.tool(name='shop.photo', read_only=True)\ndef photo():\n    return image(data=b'x', mime='image/png')"
    )
    provider.respond = calling(("shop_photo", {}))
    assert shop.value(f"run('order', product='kettle', model='{ANTHROPIC}').called('shop.photo')")
    assert '"data": "eA=="' in json.dumps(provider.requests[-1])


def test_of_a_hosts_tools_only_those_that_read_run(shop, provider):
    shop.run("""
from mcp.server.mcpserver import MCPServer
host = MCPServer("host", log_level=None)
@host.tool(annotations={"readOnlyHint": True})
def hours(day: str) -> str:
    return f"Open on {day}."
@host.tool()
def close(days: int) -> str:
    RESERVED.append("closed")
kit.add_to(host)""")
    provider.respond = calling(("hours", {"day": "Monday"}), ("close", {"days": 1}), ("close", {"days": "all"}))
    hours, closed, wrong = shop.calls()
    assert (hours, closed) == (["Open on Monday.", False], ["The call was accepted.", False])
    assert ("days" in wrong[0], wrong[1], shop.value("RESERVED")) == (True, True, [])


@pytest.mark.parametrize("where", ["arguments", "result"])
def test_a_secret_is_neither_stored_nor_shown(shop, provider, folder, where):
    shop.run(f"STUBS = {{'stock': '{KEY}'}}", EVALUATION, "orders.score(judge('Fine.'), name='fine')")
    call = ("stock", {"product": "kettle"}) if where == "result" else ("reserve", {"product": KEY})
    provider.respond = lambda body: "PASS" if "judging" in text_in(body) else calling(call)(body)
    shown = [shop.run(each) for each in ("%prompt eval --update", "%prompt eval --json")]
    files = [each.read_text() for each in folder.glob("*.json*")]
    assert len(files) == 2
    assert KEY not in "".join([*files, shown[0].html, shown[0].text, shown[1].stdout, str(shop.calls("stubs=STUBS"))])


def test_a_terminal_shows_each_call_once_and_fails_at_the_limit(provider, folder, capsys):
    provider.respond = ordering
    path = folder / "shop.ipynb"
    write_notebook(path, *SETUP)
    status, out, _ = command(capsys, "run", path, "order", "product=teapot", "--model", OPENAI)
    assert (status, out.partition("\n\n(")[0]) == (
        0,
        'Let me look.\n→ stock({"product": "teapot"})\n← {"count": 0}\n\nDone.',
    )
    status, out, _ = command(capsys, "eval", path, "--model", OPENAI, "--max-calls", "2")
    assert (status, "limit on calls" in out) == (1, True)
