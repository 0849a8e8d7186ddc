import { Route, Routes } from "react-router";
import { ActivityPage } from "../views/activity/ActivityPage";
import { BackupPage } from "../views/backups/BackupPage";
import { BackupsPage } from "../views/backups/BackupsPage";
import { NewBackup } from "../views/backups/NewBackup";
import { BindingPage } from "../views/bindings/BindingPage";
import { BindingsPage } from "../views/bindings/BindingsPage";
import { NewBinding } from "../views/bindings/NewBinding";
import { ClusterPage } from "../views/clusters/ClusterPage";
import { ClustersPage } from "../views/clusters/ClustersPage";
import { NewCluster } from "../views/clusters/NewCluster";
import { PageNotFound } from "../views/errorPages";
import { OverviewPage } from "../views/overview/OverviewPage";
import { NewRestore } from "../views/restores/NewRestore";
import { RestorePage } from "../views/restores/RestorePage";

/** Forms are under /new, so that no resource's name can collide with one. */
export function Views() {
  return (
    <Routes>
      <Route index element={<OverviewPage />} />
      <Route path="clusters" element={<ClustersPage />} />
      <Route path="clusters/:namespace/:name/:tab?" element={<ClusterPage />} />
      <Route path="backups" element={<BackupsPage />} />
      <Route path="backups/:namespace/:name/:tab?" element={<BackupPage />} />
      <Route path="restores/:namespace/:name/:tab?" element={<RestorePage />} />
      <Route path="bindings" element={<BindingsPage />} />
      <Route path="bindings/:name/:tab?" element={<BindingPage />} />
      <Route path="activity" element={<ActivityPage show="operations" />} />
      <Route path="activity/events" element={<ActivityPage show="events" />} />
      <Route path="new/cluster" element={<NewCluster />} />
      <Route path="new/binding" element={<NewBinding />} />
      <Route
        path="new/backup/:namespace/:name"
        element={<NewBackup scheduled={false} />}
      />
      <Route
        path="new/schedule/:namespace/:name"
        element={<NewBackup scheduled />}
      />
      <Route path="new/restore/:namespace" element={<NewRestore />} />
      <Route path="*" element={<PageNotFound />} />
    </Routes>
  );
}
