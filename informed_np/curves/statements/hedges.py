"""How sure a clause is."""

from informed_np.curves.statements.condition import Unreadable
from informed_np.curves.statements.slots import Slots
from informed_np.models.robust import PRIOR_TRUST

WEIGHTS = {"definitely": 0.99, "probably": 0.75, "maybe": 0.5}
HEDGE_TAGS = (*WEIGHTS, "sure")
SUREST = 0.999  # Readings can outvote anybody.


def taken_weight(slots: Slots) -> float:
    """The weakest hedge counts. "A 20% chance" is an 80% chance of the opposite."""
    weights = [WEIGHTS.get(word.tag, word.value) for word in slots.words if word.tag in HEDGE_TAGS]
    if slots.follows("definitely", "not"):
        raise Unreadable("it says how unsure you are, and not what you expect. Use 'maybe'")
    if slots.is_question and slots.has("sure"):
        raise Unreadable("the chance is what ask gives, so leave it out")
    slots.take(*HEDGE_TAGS)
    if slots.is_question or weights:
        slots.take("chance")
    weight = PRIOR_TRUST if slots.is_question else min(weights, default=PRIOR_TRUST)
    if not 0 <= weight <= 1:
        raise Unreadable("a chance lies between 0 and 100%")
    if weight < 0.5:
        slots.add("not")
    return min(max(weight, 1 - weight), SUREST)
