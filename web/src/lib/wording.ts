/** Puts the API's messages into the words that the console's forms use. */

import { toSentence } from "./format";

/** Of two that begin alike, the longer comes first. */
const PHRASES: [RegExp, string][] = [
  [
    /has deletionProtection; set it to false/g,
    "is protected from deletion; turn that off",
  ],
  [/set paused to false/g, "resume it"],
  [/, or the restoreType Replace/g, ", or replace that cluster's data"],
  [/use the restoreType New/g, "restore as a new cluster"],
  [
    /make an EtcdRestore of the type Replace with claimName/g,
    "restore from the volume",
  ],
  [
    /with an EtcdRestore of the type Replace/g,
    "with a restore that replaces its data",
  ],
  [/restore a backup with the type Replace/g, "replace its data from a backup"],
  [/from one with claimName/g, "from one of them"],
  [
    /set identitySecret to a Secret with its age key, or give --identity/g,
    "name the Secret with its private key",
  ],
  [/for the restoreType Merge/g, "to put back"],
  [/less than size\b/g, "less than the volume size"],
  [
    /whose allowedNamespaces has this namespace/g,
    "that is open to this namespace",
  ],
  [
    /correct version, repository or pod\.imagePullSecrets/g,
    "correct the version or its image",
  ],
  [/\bset allowRevisionRollback( to true)?/g, "let the revision go back"],
  [/\ballowRevisionRollback\b/g, "“Let the revision go back”"],
  [/\b(spec\.)?security\.auth\.enabled\b/g, "authentication"],
  [/\b(spec\.)?(clusterTemplate\.)?storage\.quota\b/g, "the database quota"],
  [/\b(spec\.)?(clusterTemplate\.)?storage\.size\b/g, "the volume size"],
  [/\b(spec\.)?resources\.limits\.memory\b/g, "the memory limit"],
  [
    /\b(spec\.)?(encryption\.)?identitySecret\b/g,
    "the Secret with the private key",
  ],
  [/\bs3\.region\b/g, "the region"],
  [/\bspec\.context\b/g, "the context"],
  [/\btarget\.timeline\b/g, "the timeline"],
  [/\bmountNamespace\b/g, "mount namespace"],
  [/\bdeletionProtection\b/g, "protection from deletion"],
];

const inPlainWords = (message: string) =>
  PHRASES.reduce((text, [api, plain]) => text.replace(api, plain), message);

/** A message of the API as a sentence, without the names of its fields. */
export const explain = (message: string) => toSentence(inPlainWords(message));

/** Conditions, members and operations often quote each other. */
export const repeats = (message: string, other: string) =>
  message !== "" &&
  other !== "" &&
  (message.includes(other) || other.includes(message));
