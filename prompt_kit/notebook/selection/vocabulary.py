"""The few names and phrases that say what a call is meant for. None decides whether it did something outside."""

import re
import sys

CHANGING_DATA = {
    *("append", "appendleft", "extend", "extendleft", "insert", "sort", "reverse", "rotate", "move_to_end", "fill"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "add", "update", "setdefault", "subtract"),
}
ADDING = re.compile(r"a?(add|append|insert|upsert|update|delete|register|(partial_)?fit)(_\w+)?|next")
"""These are called for their effect, even where their result is used."""
CONFIGURING = re.compile(
    r"(re)?set\w*|(add|disable|enable|init|install|register)(_\w+)?|\w*[cC]onfig(ure)?|use|tzset"
    r"|filterwarnings|simplefilter|field_size_limit"
)
FAMILIAR_PACKAGES = {*sys.stdlib_module_names, "IPython", "numpy", "pandas", "scipy", "sklearn", "tqdm"}
"""Their functions change no setting, but for those above."""
PLAIN_CLIENTS = {"anthropic", "dotenv", "httpx", "jinja2", "openai", "pydantic", "requests", "yaml"}
"""These and the familiar ones write and send through Python, so verification can stop them before they do."""
STARTING = re.compile(r"(subprocess|smtplib|webbrowser)\b|os\.(system|popen|spawn|exec|startfile)")
DRAWING_UNASKED = re.compile(r"(.*\.)?(sample|shuffle|resample|train_test_split|fit\w*|rvs|make_\w+|cross_val\w+)")
"""These use NumPy's random state unless they are given one."""
READING_THE_DATE = re.compile(
    r"^([\w.]*\.)?((now|today|utcnow)\(|(Period|Timestamp|datetime64|to_datetime)\('(now|today)')"
    r"|^time\.((asctime|ctime|gmtime|localtime|time)\(\)|strftime\(('.*'|_)\))|'now'[,)]|(?i:\bcurrent_date\b)"
)

PLOTTING_PACKAGES = {"altair", "bokeh", "matplotlib", "mpl_toolkits", "plotly", "pylab", "seaborn"}
PLOTTING = re.compile(r"\w*[pP]lot\w*|draw(_networkx\w*)?|hist|imshow|scatter_matrix|ax|axe?s|fig")
STYLING = re.compile(r"rc|set|set_(palette|style|theme)|update|use")
TAKING_A_FIGURE = re.compile(r"(.*\.)?(gca|gcf|savefig)")
SHOWING = {"display", "pprint", "print", "show"}

READING_SQL = re.compile(r"(?is)(\s|--[^\n]*|\()*(select|from|with|values|explain|describe|summarize|show)\b")
WRITING_SQL = re.compile(
    r"(?im)(^|[;)])\s*((insert|replace|merge)( or \w+)?\s+into|update\s+\S+\s+set|delete\s+from|truncate\s"
    r"|(alter|drop|create( or replace| unique| virtual)?)\s+(table|view|index|schema)\b(?! if not exists))"
)
CHANGING_A_CONNECTION = re.compile(
    r"(?i)create_(aggregate|collation|(window_)?function)|register|\w*_extension"
    r"|\w+\s+(attach|install|load|set|use|create( or replace)?\s+temp|pragma\s+(?!journal_mode|user_version)\w+\s*=)"
)
"""It is matched with the method's name and its SQL."""
