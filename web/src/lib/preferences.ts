import { keptStore } from "./store";

export type Theme = "system" | "light" | "dark";
export type Language = "en" | "zh";

export const theme = keptStore<Theme>("localStorage", "theme", "system");
export const language = keptStore<Language>(
  "localStorage",
  "language",
  navigator.language.startsWith("zh") ? "zh" : "en",
);
export const speakReplies = keptStore("localStorage", "speak", false);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const dark = theme.get() === "system" ? prefersDark.matches : theme.get() === "dark";
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.documentElement.lang = language.get() === "zh" ? "zh-CN" : "en";
  document
    .querySelector("meta[name=theme-color]")
    ?.setAttribute("content", dark ? "#191a1b" : "#fdfcfa");
}

apply();
theme.subscribe(apply);
language.subscribe(apply);
prefersDark.addEventListener("change", apply);
