"""The field update, written once for every dimension, polarisation, order, medium and precision.

These functions run at compile time. Their arithmetic on a `Site` is recorded as vector instructions
for the CPU, or as the code of one thread for a GPU.
"""

from .problem import is_staggered
from .scheme import Scheme, Term, stencil
from .site import Site, Value, Variable


def advance(scheme: Scheme, kind: str, site: Site[Value]) -> None:
    """Step the E or H components at a site: F' = decay F + gain curl (Taflove and Hagness, eq. 3.31).

    Fields are stored times their cell's length, so the curl needs no spacings.
    """
    site.rewind()
    slopes = {term: site.variable(_difference(scheme, term, site)) for term in scheme.terms(kind)}
    for axis in scheme.axes:
        with site.absorbing(axis):
            _stretch(scheme, axis, slopes, site)

    old = {name: site.field(name) for name in scheme.of_kind(kind)}
    new = {}
    for name, value in old.items():
        first, *others = (term for term in slopes if term.target == name)
        curl = slopes[first].value
        for term in others:
            curl = curl - slopes[term].value
        change = site.coefficient("gain", name) * curl
        kept = site.coefficient("decay", name) * value if ("decay", name) in scheme.coefficients() else value
        new[name] = site.variable(kept + change if first.sign > 0 else kept - change)

    if kind == "E" and scheme.pole_width:
        with site.each_pole():
            for index, name in enumerate(old):
                new[name].value -= _polarisation_current(scheme, index, old[name], site)
    for name in old:
        site.store(name, new[name].value)
    if kind == "E" and scheme.weighted:
        _weigh(scheme, new, site)


def _weigh(scheme: Scheme, fields: dict[str, Variable[Value]], site: Site[Value]) -> None:
    """Multiply E by every stretch, which makes the absorbing system symmetric: its own adjoint."""
    site.rewind()
    for axis in scheme.axes:
        with site.absorbing(axis):
            for index, (name, field) in enumerate(fields.items()):
                slot = scheme.weight_slot(axis, index)
                for section in range(scheme.sections):
                    direct, feed, decay = site.profile(axis, is_staggered(name, axis), section)
                    memory = site.state(slot + 1 + section)
                    past = memory.value
                    field.value = (field.value - past) / direct
                    memory.value = decay * past + feed * field.value
                site.state(slot).value = field.value - site.field(name)


def _difference(scheme: Scheme, term: Term, site: Site[Value]) -> Value:
    """The staggered derivative, over its first weight, which is folded into the gain."""
    ahead = int(term.target[0] == "H")

    def pair(reach: int) -> Value:
        above = site.field(term.source, term.axis, ahead + reach)
        return above - site.field(term.source, term.axis, ahead - reach - 1)

    weights = stencil(scheme.order)
    total = pair(0)
    for reach in range(1, len(weights)):
        total += pair(reach) * (weights[reach] / weights[0])
    return total


def _stretch(scheme: Scheme, axis: int, slopes: dict[Term, Variable[Value]], site: Site[Value]) -> None:
    """Divide derivatives by the complex stretch (Roden and Gedney 2000), as first-order filters in turn."""
    own = [(slot, term) for slot, term in enumerate(scheme.absorbed(axis)) if term in slopes]
    for section in range(scheme.sections if own else 0):
        direct, feed, decay = site.profile(axis, own[0][1].target[0] == "H", section)
        for slot, term in own:
            memory, slope = site.state(slot * scheme.sections + section), slopes[term].value
            past = memory.value
            memory.value = decay * past + feed * slope
            slopes[term].value = direct * slope + past


def _polarisation_current(scheme: Scheme, index: int, field: Value, site: Site[Value]) -> Value:
    """One pole's U' = a U + b (E - E'), real or complex. Keeping V = a U + b E saves a second pass."""
    width = scheme.pole_width
    states = [site.state(index * width + part) for part in range(width)]
    a = [site.pole(2 * index * width + part) for part in range(width)]
    driven = [site.pole((2 * index + 1) * width + part) * field for part in range(width)]
    u = [state.value - drive for state, drive in zip(states, driven, strict=True)]
    turned = [a[0] * u[0]] if width == 1 else [a[0] * u[0] - a[1] * u[1], a[0] * u[1] + a[1] * u[0]]
    for state, value, drive in zip(states, turned, driven, strict=True):
        state.value = value + drive
    return u[0]
