"""The words whose sense depends on their neighbours."""

from informed_np.curves.statements.slots import Slots
from informed_np.text.english.grammar import Word

IDLE = "of"  # A tag that no meaning needs to take.
_MOVES = ("rise", "fall", "dip", "bump")
_NOUNS = ("growth", "warming", "cooling", "absorption", "elimination")


def settle_senses(slots: Slots) -> None:
    slots.words = [word._replace(tag=_sense(word, slots)) for word in slots.words]


def _sense(word: Word, slots: Slots) -> str:
    before = {other.tag for other in slots.words if other.offset == word.offset - 1}
    following = [other for other in slots.words if other.offset == word.offset + 1]
    after, heights = {other.tag for other in following}, slots.heights()
    has_object = any(figure.offset == word.offset + 1 and not figure.lead for figure in heights)
    next_figure = next((figure for figure in slots.figures if figure.offset == word.offset + 1), None)
    is_before_range = next_figure and next_figure.is_plain_range and next_figure.dimension == "x"
    match word.tag:
        case "peak" if word.text.lower() == "top" and before - {"ask"} and has_object:
            return "exceed"  # "Won't top 30"
        case "peak" if any(other.text.lower() in _NOUNS for other in following):
            return "steepest"  # "Peak growth"
        case "below" if before & {"area"}:
            return IDLE  # "The area under it"
        case "fall" if (
            slots.offset("peak", "trough", "steepest", "high", "low") < word.offset
            and is_before_range
            and "steepest" not in before
        ):
            return "occur"  # "The peak falls between hours 2 and 4"
        case "exceed" if next_figure and slots.has("time", "duration") and _has_its_level(slots, word):
            slots.change(next_figure, relation="above")  # "The time to 10 exceeds 7"
            return IDLE
        case "only" if slots.has("reach") and len(slots.figures) == 1 and slots.figures[0].relation == "is":
            slots.change(slots.figures[0], relation="about")  # "Reaches only 80"
            return IDLE
        case "only" if slots.places() and (before & set(_MOVES) or slots.places()[0].is_vague) and slots.has(*_MOVES):
            return word.tag  # "Rises only early" also speaks of the rest.
        case "only" if slots.has("exceed", "undercut") and slots.find("x", where=lambda figure: not figure.is_single):
            return word.tag
        case "only":
            return IDLE
        case "about" if word.text.lower() not in ("almost", "nearly") or after & {"flat", "steady", "same"}:
            return word.tag if slots.has("start") and slots.has("end") else IDLE
        case "can" if slots.is_question or slots.has("not", "only"):
            return "modal"  # But "it can fall" promises nothing.
        case "since_dose" if slots.frame.doses < 2:
            return IDLE
        case "make":
            return "reach" if has_object else IDLE  # "Makes 8 g", or "makes a dip"
        case "take" if after & {*_MOVES, "sharp", "slight"}:
            return IDLE  # "Takes a dip"
        case "steady" if word.text.lower().startswith("smooth") and not slots.has(*_MOVES, "speed_up", "slow_down"):
            return "unclear"
        case "steady":
            is_manner = slots.has(*_MOVES, "speed_up", "slow_down") and not slots.has("slope")
            return IDLE if is_manner else "flat"  # "A steady rise", or "holds steady"
        case "dip" | "bump" if heights or slots.has("not", "ever"):
            return "fall" if word.tag == "dip" else "rise"  # "Dips below 2", "never dips"
        case "mean" if slots.has("rise", "fall") and not (heights or slots.has("slope", "daily") or slots.find("rate")):
            return "overall"  # "Rises on average"
        case "first" | "last" if after & {"value", "output"}:
            return "start" if word.tag == "first" else "end"
        case "unit" | "x_name":
            is_subject = after & {"start", "end", "rise", "fall", "stay", "get", "modal"}  # "The day ends cold"
            is_time = (_opens(word, slots) and not is_subject) or before & {"peak", "trough"}  # "Hours above 5"
            return "time" if is_time else IDLE
    return word.tag


def _has_its_level(slots: Slots, word: Word) -> bool:
    return slots.offset("peak", "trough", "steepest") < word.offset or any(
        f.offset < word.offset for f in slots.heights()
    )


def _opens(word: Word, slots: Slots) -> bool:
    others = [other.offset for other in slots.words if other.tag not in ("ask", "be", "output", "chance")]
    return word.offset == min(others + [figure.offset for figure in slots.figures])
