"""Decides from a syntax tree whether a statement only reads. What is unknown may write."""

from sqlglot import exp

from ...contract.backends.sql import Dialect

_WRITES = (
    exp.DML,
    exp.DDL,
    exp.Drop,
    exp.Alter,
    exp.Command,
    exp.Into,
    exp.Lock,
    exp.NextValueFor,
    exp.PropertyEQ,
)
# Built-in functions that only compute, and that sqlglot has no node of its own for.
_COMMON = """age any all array_dims array_lower array_ndims array_upper atn2 bit_count btrim
    cardinality char choose concat conv crc32 date date_part datetime datename every field
    find_in_set format hex ifnull instr isnumeric isdate isnull json_array json_array_length
    json_contains json_length json_object json_quote json_unquote json_valid json_value json_query
    json_type mod now octet_length oct ord quote space sign strcmp time timediff
    trunc truncate"""
_BY_DIALECT: dict[Dialect, str] = {
    "postgres": """clock_timestamp date_bin gcd lcm isfinite json_agg jsonb_agg json_build_array
        jsonb_build_array json_build_object jsonb_build_object jsonb_array_length json_typeof
        jsonb_typeof json_each jsonb_each json_each_text jsonb_each_text json_array_elements
        jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_object_keys
        jsonb_object_keys jsonb_extract_path jsonb_extract_path_text jsonb_path_query jsonb_pretty
        justify_days justify_hours justify_interval make_date make_time make_timestamp num_nulls
        num_nonnulls plainto_tsquery to_tsquery to_tsvector ts_rank websearch_to_tsquery
        regexp_match regexp_matches regexp_split_to_array regexp_split_to_table row row_to_json
        scale timezone to_json to_jsonb array_to_json trim_scale""",
    "mysql": """adddate addtime subdate subtime bin from_days makedate maketime mid period_add
        period_diff sec_to_time std sysdate time_format time_to_sec timestampadd to_seconds
        unix_timestamp weekday yearweek microsecond json_overlaps json_search""",
    "oracle": """bitand from_tz lengthb substrb instrb lnnvl nanvl nlssort numtodsinterval
        numtoyminterval ratio_to_report remainder sys_connect_by_path sys_extract_utc to_clob
        to_nchar to_timestamp_tz to_single_byte rawtohex hextoraw stats_mode wm_concat""",
    "tsql": """datalength getutcdate nchar patindex quotename square stdevp str string_split
        switchoffset sysutcdatetime todatetimeoffset var varp isjson""",
    "sqlite": """julianday json json_each json_tree printf strftime total typeof unixepoch unhex""",
}
_FUNCTIONS = {name: frozenset(f"{_COMMON} {own}".split()) for name, own in _BY_DIALECT.items()}


def why_not_read_only(tree: exp.Expr, dialect: Dialect) -> str | None:
    """Completes "the statement ...", or is None for a plain read."""
    if not isinstance(tree, exp.Query):
        return "is not a SELECT"
    for node in tree.walk():
        if isinstance(node, _WRITES):
            return f"holds a clause that writes or locks ({node.key.upper()})"
        if isinstance(node, exp.Column) and node.name.upper() == "NEXTVAL":
            return "advances a sequence"
    name = unknown_call(tree, dialect)
    return None if name is None else f"calls {name}(), which is not known to only read"


def unknown_call(tree: exp.Expr, dialect: Dialect) -> str | None:
    """The name of a function in it that is not known to be built in and to only compute."""
    for node in tree.find_all(exp.Func):
        if _is_unknown(node, dialect):
            return node.name if isinstance(node, exp.Anonymous) else node.sql_name()
    return None


def _is_unknown(function: exp.Func, dialect: Dialect) -> bool:
    parent = function.parent
    in_schema = isinstance(parent, exp.Table) and bool(parent.db)
    if in_schema or (isinstance(parent, exp.Dot) and parent.expression is function):
        return True
    if isinstance(function, exp.Anonymous | exp.AnonymousAggFunc):
        quoted = isinstance(function.this, exp.Identifier) and function.this.quoted
        return quoted or function.name.lower() not in _FUNCTIONS[dialect]
    return False
