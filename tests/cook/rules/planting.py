"""The table of planted faults: the code, the entity to blame, and what does the damage."""

FAULTS = []


def fault(code, blamed=None):
    return lambda plant: FAULTS.append((code, blamed, plant)) or plant


def change(target, **fields):
    for name, value in fields.items():
        setattr(target, name, value)
