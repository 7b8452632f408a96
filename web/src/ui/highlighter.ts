// A module of its own, so that the grammars load only when a block of code needs them.
import { common, createLowlight } from "lowlight";

export const lowlight = createLowlight(common);
