import pytest

from prompt_kit.runtime.arguments.docstrings import read_docstring

STYLES = {
    "google": """Cook.

    Args:
        dish (dict(str, int)): What to cook:
            anything.

        n: How many.

    Returns:
        str: The text.

    Raises:
        ValueError: Never.

    Example:

        >>> cook("soup")
    """,
    "google, two sections": "Cook.\nParameters:\n  dish: What to cook: anything.\nKeyword Args:\n  n: How many.",
    "google, no indent": "Cook.\n\nArgs:\ndish: What to cook: anything.\nn: How many.\nReturns:\nThe text.",
    "google, one line": "Cook.\n\nArgs: dish: What to cook: anything.\n    n: How many.\nReturns: The text.",
    "google, bullets": "Cook.\n\nArguments:\n- `dish`: What to cook: anything.\n- n (int) - How many.",
    "numpy": """Cook.

    Parameters
    ----------
    dish : {'soup', 'stew'}, optional
        What to cook:
        anything.

    Other Parameters
    ----------------
    n
        How many.

    Returns
    -------
    n : str
        The text.

    Notes
    -----
    It takes time.

    Much time.
    """,
    "sphinx": """Cook.

    :param dict[str, int] dish: What to cook:
        anything.
    :type dish: :class:`Dish`
    :keyword n:
        How many.
    :raises ValueError: Never.
    :returns: The
    text.
    :rtype: str

    .. note:: It takes

       time.
    """,
    "epydoc": """Cook.

    @param dish: What to cook:
        anything.
    @type dish: C{str}
    @param n: How many.
    @return: The text.
    @raise ValueError: Never.
    """,
    "doxygen": "Cook.\n@param dish What to cook: anything.\n@param n How many.\n@return The text.",
}


@pytest.mark.parametrize("style", STYLES)
def test_sections_leave_the_description_and_describe_the_arguments(style):
    found = read_docstring(STYLES[style])
    assert (found.description, found.arguments) == ("Cook.", {"dish": "What to cook: anything.", "n": "How many."})


@pytest.mark.parametrize(
    "prose",
    [
        "Returns: the rules.",
        "Cook.\n\nNote: it takes time.\nSteps:\n    - chop\n\nRules\n-----\nNo salt.",
        "Cook.\n:class:`Dish` is the result.\n:tada: Done.\n@alice: ask her.\n\n---\n\nReturns are free.",
    ],
)
def test_prose_stays(prose):
    assert read_docstring(prose).description == prose


def test_prose_after_a_section_stays():
    assert read_docstring("Cook.\n:param a: One.\n\nBe brief.").description == "Cook.\n\nBe brief."


def test_numpy_names_can_share_an_entry():
    assert read_docstring("Parameters\n---\na, b : int\n    A side.").arguments == {"a": "A side.", "b": "A side."}


def test_a_resource_is_described_alike(kit):
    @kit.resource("menu://{dish}")
    def menu(dish):
        """A menu.

        :param dish: What to cook.
        """

    resource = kit._registry.resources["menu://{dish}"]
    assert resource.listing()["description"] == "A menu."
    assert resource.signature.arguments["dish"].type.description == "What to cook."
