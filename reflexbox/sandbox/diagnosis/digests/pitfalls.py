"""What is often written by mistake. It says nothing alone, but much of a line that is known to feed a failure."""

import re
from itertools import chain
from typing import NamedTuple

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import GO, JS, PY, RUST, Place, Project

ANY = PY + JS + GO + RUST
MISTAKE, RISK = 1.5, 1.22
"""What a line's score gains for what is seldom meant, and for what often is."""
ITERATOR = r"(\(.* for .* in .*\)$|(map|filter|zip|iter|reversed)\()"


class Pitfall(NamedTuple):
    endings: tuple[str, ...]
    pattern: str
    note: str
    weight: float = MISTAKE
    within: str = ""
    """Matches the first line of a block around it, with `{}` for what the pattern's first group matched."""
    holding: str = ""
    """Matches a line of the block that it opens, or itself."""


PITFALLS = (
    Pitfall(PY, r"\bdef .*\w ?= ?([\[{]|[\w.]+\()", "a default is made once, for all calls"),
    Pitfall(
        PY,
        r"^ {4}\w+(: .*)? = (\[\]|\{\}|(set|dict|list|defaultdict)\()",
        "all instances share this",
        within=r"^class ",
    ),
    Pitfall(PY, r"\[[\[{].*[\]}]\] \* |fromkeys\(.*, [\[{]", "every item is the same object"),
    Pitfall(PY, r"\blambda\b(?![^:]*=)", "sees the loop's last value", within=r"^\s*for "),
    Pitfall(PY, r"[\[{(].*\blambda\b(?![^:]*=).* for \w+.* in ", "sees the loop's last value"),
    Pitfall(PY, f"^[^,]*= {ITERATOR}", "can be gone through only once"),
    Pitfall(PY, rf"\breturn {ITERATOR}", "can be gone through only once", within=r"\bdef (?!__(iter|reversed)__)"),
    Pitfall(
        PY,
        r"([\w.]+)\.(remove|pop|insert)\(",
        "changes what the loop goes through",
        within=r"for .* in (enumerate\()?{}\)?:",
    ),
    Pitfall(
        PY,
        r"\.copy\(\)|\bcopy\.copy\(|(=|return) (dict\([\w.]+\)$|\{\*\*)",
        "a shallow copy shares what is inside",
        RISK,
    ),
    Pitfall(PY, r"""\.[lr]?strip\((["'][^"'\\]*\w\w|[a-zA-Z])""", "strips any of these characters, not a word"),
    Pitfall(PY, r"\bis (not )?[\"'\d]", "compares identity"),
    Pitfall(PY, r"\.seconds\b", "leaves out the days"),
    Pitfall(PY, r"utcnow\(|\.now\(\)|replace\(tzinfo|fromtimestamp\([^,]*\)", "ignores the time zone", RISK),
    Pitfall(PY, r"\bgroupby\((?!sorted)[^,]+, ", "groups only neighbours", RISK),
    Pitfall(PY, r"\bbool\(.*(env|get\()", "any text that is not empty is true"),
    Pitfall(PY, r"^\s*@(functools\.)?(lru_)?cache(d_property)?\b", "every caller gets the same object", RISK),
    Pitfall(PY, r"(=|:|\breturn) [\w.\[\]\"']+(\(.*\))? or [\w.]+\)?,?$", "replaces 0 and False too", RISK),
    Pitfall(JS, r"(=|:|\breturn) [\w.?\[\]\"']+(\(.*\))? \|\| [\w.]+[,;]?$", "replaces 0 and false too", RISK),
    Pitfall(
        PY + JS,
        r"^\s*(?!self|this)(\w+)\.(sort|reverse|pop|shift|splice|clear|set(UTC)?(Date|Month|Hours|FullYear))\(",
        "changes its caller's object",
        within=r"\b(def|function) .*[(,] *{0}\b",
    ),
    Pitfall(JS, r"\.(sort|toSorted)\(\)", "sorts as text"),
    Pitfall(JS, r"\.sort\(.*=> [^?]*[^=][<>][^?]*$", "a comparison must give a number"),
    Pitfall(JS, r"(=|return) [\w.]+\.(sort|reverse|splice)\(", "changes the array itself"),
    Pitfall(JS, r"\.(forEach|filter|some|every|find)\(async\b", "does not wait for its function"),
    Pitfall(JS, r"\.map\(parseInt\)", "passes the index as the radix"),
    Pitfall(JS, r"[=:] /.*/\w*[gy]\w*[;,]?$", "remembers where it last matched"),
    Pitfall(JS, r"\.fill\(([\[{]|new )", "every item is the same object"),
    Pitfall(JS, r"\bfor \(var\b", "all turns share the variable", holding=r"=>|\bfunction\b"),
    Pitfall(JS, r"\bObject\.assign\(\w", "changes its first argument"),
    Pitfall(JS, r"\{ \.\.\.[\w.]+(, \.\.\.[\w.]+)? \}", "a shallow copy shares what is inside", RISK),
    Pitfall(JS, r"""\.replace\(["']""", "replaces only the first", RISK),
    Pitfall(JS, r"\.[gs]et(UTC)?Month\(|new Date\(\w+, \w+,|\.getDay\(", "counts from 0", RISK),
    Pitfall(JS, r"(?i)(\.writeU?Int\w+\(|content-length).*\.length\b", "counts characters, not bytes"),
    Pitfall(JS, r"\.toFixed\(|\b(query|params|env)\.\w+", "is text, not a number", RISK),
    Pitfall(
        GO, r"^\s*(\w+)\.[\w.]+( [-+*]?= |\+\+|--)", "changes a copy", within=r"for \w+, {0} := range|^func \({0} \w"
    ),
    Pitfall(
        GO, r"^(?!\s*(\S+) = append\(\1,).*\bappend\([\w.]+(\[.*\])?,|\[:0\]", "may write into an array that is shared"
    ),
    Pitfall(GO, r", _ :?= |^\s*_ = ", "drops an error", RISK),
    Pitfall(GO, r"^\t\t+(\w+, )*\w+ := .*\(", "hides the outer variable", RISK, within=r"^func .*\) \(.*\berr error\)"),
    Pitfall(GO, r"Errorf\(.*%[vs].*\berr\)|\berr [!=]= [\w.]*Err", "misses an error that is wrapped", RISK),
    Pitfall(GO, r"^\s*var \w+ (\*\w*Err\w*|map\[.*)$", "is nil"),
    Pitfall(GO, r"""\.Trim(Left|Right)?\(.*, ("[^"\\]*\w\w|[a-zA-Z])""", "strips any of these characters, not a word"),
    Pitfall(RUST, r"\bas [ui](8|16|32)\b|\.(wrapping|saturating)_", "may cut the number short", RISK),
    Pitfall(RUST, r"\.ok\(\)|\blet _ = ", "drops an error", RISK),
    Pitfall(RUST, r"\.(unwrap_or(_default)?\(|flatten\(\))", "goes on without a value that is missing", RISK),
    Pitfall(RUST, r"\.(dedup\w*|binary_search\w*)\(", "needs sorted items", RISK),
    Pitfall(RUST, r"\.(chunks_exact|zip|take_while)\(", "drops what is left over", RISK),
    Pitfall(
        ANY,
        r"\b(int\w*|floor|trunc)\((?!(?i:(\w+\.)?(ceil|round))\().*[*/]|\w // \w|float\d+\([^()]+ / ",
        "rounds down",
        RISK,
    ),
)


def pitfall(place: Place, project: Project) -> Pitfall | None:
    text = re.sub(r"\s#\s.*" if place[0].endswith(PY) else r"\s//\s.*", "", project.text(place)).rstrip()
    for each in PITFALLS:
        if place[0].endswith(each.endings) and (found := re.search(each.pattern, text)):
            within = each.within.format(re.escape(found[1] or "") if found.groups() else "")
            is_within = not within or any(re.search(within, project.text(at)) for at in source.around(place, project))
            if is_within and any(re.search(each.holding, line) for _, line in chain([(0, text)], project.body(place))):
                return each
    return None
