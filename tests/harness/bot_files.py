"""Files shaped as BrainCraft and Mindcraft save them."""

import json

THEN = "2025-11-09T18:30:00.250000"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = (
        content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False)
    )
    path.write_text(text, "utf-8")
    return path


def task(goal, steps, at=0, player=None, **more):
    return {
        "goal": goal,
        "steps": [
            {"id": 2 * n + 1, "description": text, "status": "completed" if n < at else "pending"}
            for n, text in enumerate(steps)
        ],
        "current_step_index": at,
        "status": "active",
        "source": "player" if player else "internal",
        "player_name": player,
        "strategic_guidance": "",
        "created_at": THEN,
    } | more


SAVES = {
    "mind_state.json": {
        "task_stack": [
            task("Build a cobblestone hut", ["do floor", "do walls", "do roof"], 1),
            task("给 Alex 找面包", ["do wheat", "do bake", "do hand over"], 2, "Alex"),
        ],
        "strategic_goal": {"goal": "Get through the night", "strategic_guidance": "Stay close"},
        "goal_hierarchy": {
            "life_vision": {"vision": "A village of my own", "created_at_days": 1},
            "long_term_goals": [
                {"goal": "Farm", "milestones": ["Till", "Sow"], "current_milestone": 1},
                {"goal": "Tame a wolf", "status": "completed"},
            ],
            "life_events": [{"day": 3, "event": "Found diamonds", "significance": "high"}],
        },
        "self_awareness": {
            "identity": {"personality_traits": ["bold"], "values": ["thrift"]},
            "relationships": {
                "Alex": {"trust_level": 0.8, "significant_moments": [{"moment": "Saved my life"}]}
            },
        },
        "mental_state": {"mood": {"satisfaction": 0.9, "stress": 0.1}},
    },
    "learned_experience.json": {
        "insights": [
            {"timestamp": THEN, "summary": "Oak is near", "details": {"goal": "Get wood"}}
        ],
        "lessons_learned": [
            {"timestamp": THEN, "lesson": "Cobblestone needs a pickaxe", "context": "Build a hut"}
        ],
    },
    "players.json": {
        "Alex": {"first_met": THEN, "last_interaction": THEN, "description": "A patient farmer"},
        "Steve": {
            "first_met": THEN,
            "personality": ["loud"],
            "preferences": ["redstone"],
            "interactions": [{"timestamp": THEN, "content": "Hit me with a sword"}],
            "relationship": "hostile",
            "trust_level": 0.2,
        },
    },
    "chat_history.json": {
        "Alex": [
            {"timestamp": THEN, "player_message": "My base is by the lake", "bot_response": "好"}
        ]
    },
    "memory.json": {
        "short_term": [{"timestamp": THEN, "type": "step_success", "content": "Laid the floor"}]
    },
    "memory_graph/nodes/places.json": [
        {"id": "p", "type": "place", "content": "The quarry", "metadata": {"x": 97, "z": -118}}
    ],
    "memory_graph/nodes/patterns.json": [
        {"id": "q", "type": "pattern", "content": "Gravel falls", "created_at": 1773500000.5}
    ],
    "memory_graph/edges/relationships.json": [
        {"source": "q", "target": "p", "relation": "LEARNED_FROM", "weight": 1.0}
    ],
}

SETTINGS = """// const settings = { "port": 1 }
const settings = {
    "minecraft_version": "1.21.1", // or "auto"
    host: 'games.example', /* not "host": "other", */
    "port": process.env.MINECRAFT_PORT || 25570,
    "auth": "offline",
    "base_profile": "assistant",
    "profiles": [
        "./helper.json",
        // "./profiles/unused.json",
    ],
    "init_message": "Say }, then see http://example.org",
}
export default settings;
"""


def bot_folder(folder):
    for name, content in SAVES.items():
        write(folder / name, content)
    return folder


def layered(name, high, mid=None, **low):
    layers = {"high_level_brain": high, "mid_level_brain": mid or high, "low_level_brain": low}
    return {"agent_name": name, "ipc_port": 9000, "three_layer_brain_llm": layers}


def project(root):
    """BrainCraft's: it runs Andy, and its settings list a Mindcraft bot."""
    bot_folder(root / "bots" / "Andy")
    model = {"model_name": "qwen-plus", "api": "qwen"}
    write(root / "profiles/three_layer_brain.json", layered("Andy", model, modes={"hunting": True}))
    write(root / "profiles/unused.json", {"name": "Unused", "model": "gpt-4o"})
    write(root / "profiles/defaults/assistant.json", {"modes": {"hunting": False, "unstuck": True}})
    write(root / "helper.json", {"name": "Helper", "model": "gpt-4o", "modes": {"unstuck": False}})
    write(root / "keys.json", {"QWEN_API_KEY": "sk-0123456789abcdef", "XAI_API_KEY": ""})
    write(root / "settings.js", SETTINGS)
    write(root / "README.md", "# A bot")
    return root
