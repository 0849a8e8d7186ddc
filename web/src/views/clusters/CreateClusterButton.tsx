import { useCaller } from "../../auth/caller";
import { CreateButton } from "../../ui/links";

export function CreateClusterButton() {
  if (!useCaller().editsSomewhere) return null;
  return <CreateButton to="/new/cluster">Create cluster</CreateButton>;
}
