"""IPython's undocumented parts are where the kit expects them."""

from ipykernel.iostream import OutStream

READING = "from prompt_kit.interface.ipython import internals as i\nprint(i.{}(get_ipython()))"


def test_deleted_cells_come_only_from_a_front_end_that_names_them(notebook):
    assert notebook.run(READING.format("deleted_cells"), cell_id="a", deleted=["b"]).stdout == "['b']\n"
    assert notebook.run(READING.format("deleted_cells")).stdout == "None\n"


def test_a_script_has_no_keyboard(notebook):
    assert notebook.run(READING.format("has_keyboard")).stdout == "False\n"


def test_closing_takes_every_hook_out(fresh_kernel):
    hooks = (
        "(lambda s: (s.run_code, s.run_cell, str(s.events.callbacks), [*s.input_transformers_cleanup],"
        " s.kernel.do_complete))(get_ipython())"
    )
    fresh_kernel.run(f"import ipywidgets\nbefore = {hooks}", "%load_ext prompt_kit")
    assert fresh_kernel.value(f"before != {hooks}")
    fresh_kernel.run("get_ipython().prompt_kit_magics.close()", silent=True)
    assert fresh_kernel.value(f"before == {hooks}")


def test_ipykernel_has_the_wait_that_a_command_shortens():
    assert OutStream.flush_timeout > 0
