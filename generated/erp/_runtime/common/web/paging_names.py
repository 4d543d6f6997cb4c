"""What services call the parameters and fields by which they page. Compare `folded` names."""

import re
from functools import lru_cache

_SEPARATORS = re.compile(r"[\W_]+")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


PAGE_NUMBERS = _names(
    "page pageno pagenum pagenumber pageindex pageidx currentpage curpage currpage pagecurrent"
)
OFFSETS = _names("offset skip skipcount")
STARTS = _names("start startindex startat startrow startposition firstresult pageoffset")
"""Offsets that count from 1 as often as from 0, or are no offsets at all."""
CURSORS = _names(
    "cursor pagecursor nextcursor startcursor pagetoken nextpagetoken nexttoken continuationtoken "
    "continuation skiptoken marker after pageafter startingafter"
)
POSITIONS = PAGE_NUMBERS | OFFSETS | STARTS | CURSORS
SIZES = _names(
    "size pagesize perpage limit pagelimit top take maxresults maxresultcount maxitems "
    "itemsperpage resultsperpage rowsperpage pagelen limitcount"
)

TOTALS = _names(
    "totalcount totalelements totalitems totalrecords totalrecordcount totalresults totalrows "
    "totalentries totalhits totalnumberofentries recordstotal odatacount numfound wptotal"
)
LOOSE_TOTALS = _names("total count recordcount totalsize totalnum")
"""These may also be a sum of money, or the length of one page."""
PAGE_COUNTS = _names("totalpages totalpage pagecount lastpage")
NEXT_TOKENS = _names(
    "nextcursor nextpagetoken nexttoken nextpage nextmarker nextoffset continuationtoken "
    "querylocator nextrecordsurl nextpageurl nextpageuri nexturl"
)
HAS_MORE = re.compile("has(more|next)(pages?|results|items|records|rows|data)?|more(results)?")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
