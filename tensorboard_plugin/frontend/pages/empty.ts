/** The pages that stand in where there is nothing to show. */

import { plural } from "../format";
import { type Choice, type Choose, isEmpty } from "../navigation/choice";
import type { Listing } from "../sources/protocol";
import { button, element } from "../widgets/element";

const KERAS = `import tf_darshan

model.fit(dataset, callbacks=[tf_darshan.Callback(log_dir, profile_batch=(10, 20))])`;

/** Says how to record, for a log folder that has nothing to show. */
export function emptyPage({ without_io }: Listing): HTMLElement {
  const text = (words: string) => element("p", {}, words);
  return element(
    "section",
    { class: "empty" },
    element("h1", {}, "No I/O profile was found"),
    without_io > 0 &&
      text(`The log folder holds ${plural(without_io, "profile")} recorded without tf_darshan.`),
    text("Record some steps of a Keras job into this log folder:"),
    element("pre", {}, KERAS),
    text("Or profile a script without changing it:"),
    element("pre", {}, "tf-darshan run --logdir LOG_DIR train.py"),
    text("After “import tf_darshan”, every tf.profiler capture records I/O too."),
  );
}

export function missingPage(what: string, newest: Choice, choose: Choose): HTMLElement {
  return element(
    "section",
    { class: "empty" },
    element("h1", {}, `That ${what} is not in the log folder`),
    element(
      "p",
      {},
      "It was removed, it has no I/O record, or it has not been saved yet. It will be shown here if it appears.",
    ),
    !isEmpty(newest) &&
      element(
        "p",
        {},
        button("Show the newest", () => choose(newest)),
      ),
  );
}
