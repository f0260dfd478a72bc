from dataclasses import replace

from prompt_kit.models.reply import Reply, Usage


def test_a_reply_equals_its_text_but_not_another_models_reply():
    reply = Reply(text="bug", model="m", usage=Usage(), cost=None, seconds=0)
    assert [reply == "bug", reply != "bug", reply == "Bug", reply in {"bug", "idea"}] == [True, False, False, True]
    assert [reply == replace(reply), reply == replace(reply, model="other"), reply == 1] == [True, False, False]
