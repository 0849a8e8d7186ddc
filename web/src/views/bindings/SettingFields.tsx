import { BINDING } from "../../fields/others";
import { Advanced, Input } from "../../forms/Input";

/** What a new binding's form and its settings share. */
export function SettingFields() {
  return (
    <>
      <Input field={BINDING.mountNamespace} />
      <Input field={BINDING.nodeSelector} />
      <Input field={BINDING.allowedNamespaces} />
      <Advanced label="The mirror">
        <Input field={BINDING.mirror} />
        <Input field={BINDING.maxNodes} />
      </Advanced>
    </>
  );
}
