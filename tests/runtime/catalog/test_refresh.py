import asyncio

import pytest

from prompt_kit import Collection
from prompt_kit.checks.lint import lint_template
from prompt_kit.runtime.errors import DefinitionError, Fault


def holding(*names):
    made = Collection()
    for name in names:
        made.add_template(name, f"Refreshed {name}.")
    return made


def test_defining_a_refresher_again_or_removing_it_drops_its_prompts(kit):
    for names in ["ab", "bc"]:

        @kit.refresh
        def letters(names=names):
            return holding(*names)

    assert sorted(kit._registry.prompts) == ["b", "c"]
    kit.remove("letters")
    assert not kit._registry.prompts


def test_a_prompt_that_a_refresher_hid_comes_back(kit):
    kit.add_template("a", "Written.")
    for names, text in [("a", "Refreshed a."), ("ab", "Refreshed a."), ("b", "Written.")]:

        @kit.refresh
        async def letters(names=names):
            return holding(*names)

        assert kit.get("a").text == text


def test_an_author_sees_a_wrong_refresher_at_once(kit):
    with pytest.raises(Fault, match="it returned NoneType"):
        kit.refresh(lambda: None)
    with pytest.raises(DefinitionError, match="every=5"):
        kit.refresh(5)


def speaking(name, tone):
    made = Collection()
    made.add_partial("tone", tone)
    made.resource("notes://own", public=False)(lambda: f"{name}'s notes")
    made.add_template(name, "{% include 'tone' %} {% include 'shared' %}{% embed 'notes://own' %}")
    return made


def test_a_refreshed_prompt_uses_its_own_collections_parts_first(kit):
    kit.add_partial("shared", "Thanks.")

    @kit.refresh
    def first():
        return speaking("a", "Warm.")

    @kit.refresh
    def second():
        return speaking("b", "Dry {{ topic }}.")

    assert kit.get("a").text == "Warm. Thanks.\n\na's notes"
    assert kit.get("b", topic="wit").text == "Dry wit. Thanks.\n\nb's notes"
    changes = []
    kit._registry.watchers.append(changes.append)
    kit._registry.refreshers["first"].begin()
    assert [change.kind for change in changes] == ["refresher"]


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_a_name_passes_from_refresher_to_refresher_and_back_to_the_author(kit, order):
    kit.add_template("a", "Written.")
    for name in ("first", "second"):

        def produce(name=name):
            made = Collection()
            made.resource("notes://own")(lambda: name)
            made.add_template("a", "{% embed 'notes://own' %}")
            return made

        produce.__name__ = name
        kit.refresh(produce)
    kit.remove(order[0])
    assert kit.get("a").text == order[1]
    kit.remove(order[1])
    assert kit.get("a").text == "Written."


def extending(name):
    made = Collection()
    made.add_partial("base", f"{{% block {name} %}}{{% endblock %}}{{% embed file='{name}.md' %}}")
    made.add_template(name, f"{{% extends 'base' %}}{{% block {name} %}}Text.{{% endblock %}}")
    return made


def test_a_partial_whose_name_another_took_is_still_its_prompts(kit, folder):
    for name in "ab":
        (folder / f"{name}.md").write_text(name)

    @kit.refresh
    def first():
        return extending("a")

    @kit.refresh
    def second():
        return extending("b")

    assert list(kit._registry.template_files()) == ["a.md", "b.md"]
    prompt = kit._registry.prompts["a"]
    assert not list(lint_template("a", prompt.template, prompt.home))


async def polled(kit, answers):
    """Polls a refresh function that makes each of these calls in turn, and then removes itself."""
    calls = iter([holding, *answers])

    @kit.refresh(every=0.01)
    def letters():
        if call := next(calls, None):
            return call()
        kit.remove("letters")
        return holding("late")

    await kit._registry.refreshers["letters"].keep_fresh()


def test_what_a_refresher_returns_after_its_removal_is_dropped(kit):
    asyncio.run(polled(kit, []))
    assert not kit._registry.prompts


def test_a_failure_is_logged_once_and_again_after_a_recovery(kit, capsys):
    def fail():
        raise OSError("The share is down.")

    asyncio.run(polled(kit, [fail, fail, holding, fail]))
    assert capsys.readouterr().err.count("OSError: The share is down.") == 2
