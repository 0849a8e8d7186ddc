import { Button } from "@mantine/core";
import { Plus } from "lucide-react";
import { Link } from "react-router";
import { useCaller } from "../../auth/caller";

export function CreateClusterButton() {
  const { editsSomewhere } = useCaller();
  if (!editsSomewhere) return null;
  return (
    <Button component={Link} to="/new/cluster" leftSection={<Plus size={16} />}>
      Create cluster
    </Button>
  );
}
