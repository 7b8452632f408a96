"""The home that the tests live in: demo devices, and what both the fake and the real core add."""

FLOORS = {"ground": "Ground floor"}
LABELS = {"night": "Night"}
# id: name, aliases, floor
AREAS = {
    "kitchen": ("Kitchen", ["Küche"], "ground"),
    "garage": ("Garage", [], "ground"),
    "ke_ting": ("客厅", ["Lounge"], None),
}
# The area of each entity's device.
DEVICE_AREAS = {
    "light.kitchen_lights": "kitchen",
    "light.ceiling_lights": "kitchen",
    "light.bed_light": "garage",
    "cover.garage_door": "garage",
    "cover.hall_window": "ke_ting",
}
ENTRIES = {
    "light.ceiling_lights": {
        "name": "Ceiling Lights",
        "area_id": "ke_ting",
        "aliases": ["吸顶灯", "Big lamp"],
    },
    "cover.garage_door": {"labels": ["night"]},
    "switch.decorative_lights": {"labels": ["night"]},
}
# One device, whose entities have states but no services.
PORCH = {"lock.porch": "locked", "switch.porch_auto": "on"}
# Shown as lock.ac, by the helper "Change device type of a switch".
WRAPPED_SWITCH = "switch.ac"

GROUPS = {
    "group.cosy": ["light.bed_light", "switch.decorative_lights"],
    "group.outer": ["group.inner", "light.bed_light"],
    "group.inner": ["cover.garage_door", "lock.front_door"],
    "light.pair": ["light.bed_light", "light.kitchen_lights"],
    "cover.everything": ["cover.hall_window", "cover.garage_door"],
}
SCENES = {
    "scene.reading": {"light.kitchen_lights": {"state": "on", "brightness": 40}},
    "scene.welcome": {"light.bed_light": {"state": "on"}, "lock.front_door": {"state": "unlocked"}},
}
SCRIPTS = {"script.let_in": ("lock.unlock", "lock.front_door")}
