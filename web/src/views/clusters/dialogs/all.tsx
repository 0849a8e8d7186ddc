import type { Cluster } from "../../../api/types";
import {
  AcceptDialog,
  DeleteDialog,
  DiscardDialog,
  ReplaceMemberDialog,
} from "./data";
import {
  DefragmentDialog,
  PauseDialog,
  RestartDialog,
  ResumeDialog,
  RotateDialog,
} from "./maintenance";
import { SettingsDialog } from "./Settings";
import { ScaleDialog, UpgradeDialog } from "./shape";

export const dialogsOf = (cluster: Cluster) => ({
  scale: <ScaleDialog cluster={cluster} />,
  upgrade: <UpgradeDialog cluster={cluster} />,
  settings: <SettingsDialog cluster={cluster} />,
  pause: <PauseDialog cluster={cluster} />,
  resume: <ResumeDialog cluster={cluster} />,
  defragment: <DefragmentDialog cluster={cluster} />,
  restart: <RestartDialog cluster={cluster} />,
  "rotate-ca": <RotateDialog cluster={cluster} />,
  replace: <ReplaceMemberDialog cluster={cluster} />,
  accept: <AcceptDialog cluster={cluster} />,
  discard: <DiscardDialog cluster={cluster} />,
  delete: <DeleteDialog cluster={cluster} />,
});
