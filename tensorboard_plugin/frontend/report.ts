/** The script of `tf-darshan report --html`. */

import { App } from "./app";
import { Address } from "./navigation/address";
import { embedded } from "./sources/embedded";
import { installTheme } from "./theme";

installTheme();
const source = embedded(JSON.parse(document.getElementById("io-report")?.textContent ?? ""));
new App(source, new Address(window)).refresh();
