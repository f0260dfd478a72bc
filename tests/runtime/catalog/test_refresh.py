import pytest

from prompt_kit import Collection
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
