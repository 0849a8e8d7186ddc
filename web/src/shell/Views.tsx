import { lazy } from "react";
import { Route, Routes } from "react-router";
import { PageNotFound } from "../views/errorPages";

// Each view's script is loaded when it is first shown.
const Activity = lazy(() => import("../views/activity/ActivityPage"));
const Backup = lazy(() => import("../views/backups/BackupPage"));
const Backups = lazy(() => import("../views/backups/BackupsPage"));
const NewBackup = lazy(() => import("../views/backups/NewBackup"));
const Binding = lazy(() => import("../views/bindings/BindingPage"));
const Bindings = lazy(() => import("../views/bindings/BindingsPage"));
const NewBinding = lazy(() => import("../views/bindings/NewBinding"));
const Cluster = lazy(() => import("../views/clusters/ClusterPage"));
const Clusters = lazy(() => import("../views/clusters/ClustersPage"));
const NewCluster = lazy(() => import("../views/clusters/NewCluster"));
const Overview = lazy(() => import("../views/overview/OverviewPage"));
const NewRestore = lazy(() => import("../views/restores/NewRestore"));
const Restore = lazy(() => import("../views/restores/RestorePage"));
const NewSecret = lazy(() => import("../views/secrets/NewSecret"));
const Secret = lazy(() => import("../views/secrets/SecretPage"));
const Secrets = lazy(() => import("../views/secrets/SecretsPage"));
const NewStore = lazy(() => import("../views/stores/NewStore"));
const Store = lazy(() => import("../views/stores/StorePage"));
const Stores = lazy(() => import("../views/stores/StoresPage"));
const NewPolicy = lazy(() => import("../views/tenants/NewPolicy"));
const Policy = lazy(() => import("../views/tenants/PolicyPage"));
const Tenant = lazy(() => import("../views/tenants/TenantPage"));
const Tenants = lazy(() => import("../views/tenants/TenantsPage"));
const NewUser = lazy(() => import("../views/users/NewUser"));
const User = lazy(() => import("../views/users/UserPage"));
const Users = lazy(() => import("../views/users/UsersPage"));

/** Forms are under /new, so that no resource's name can collide with one. */
export function Views() {
  return (
    <Routes>
      <Route index element={<Overview />} />
      <Route path="clusters" element={<Clusters />} />
      <Route path="clusters/:namespace/:name/:tab?" element={<Cluster />} />
      <Route path="backups" element={<Backups />} />
      <Route path="backups/:namespace/:name/:tab?" element={<Backup />} />
      <Route path="restores/:namespace/:name/:tab?" element={<Restore />} />
      <Route path="users" element={<Users />} />
      <Route path="users/:namespace/:name/:tab?" element={<User />} />
      <Route path="secrets" element={<Secrets />} />
      <Route path="secrets/:namespace/:name" element={<Secret />} />
      <Route path="bindings" element={<Bindings />} />
      <Route path="bindings/:name/:tab?" element={<Binding />} />
      <Route path="stores" element={<Stores />} />
      <Route path="stores/:name/:tab?" element={<Store />} />
      <Route path="tenants" element={<Tenants />} />
      <Route path="tenants/:namespace" element={<Tenant />} />
      <Route path="policies/:name/:tab?" element={<Policy />} />
      <Route path="activity/:tab?" element={<Activity />} />
      <Route path="new/cluster" element={<NewCluster />} />
      <Route path="new/binding" element={<NewBinding />} />
      <Route
        path="new/backup/:namespace?/:name?"
        element={<NewBackup scheduled={false} />}
      />
      <Route
        path="new/schedule/:namespace?/:name?"
        element={<NewBackup scheduled />}
      />
      <Route path="new/restore/:namespace?" element={<NewRestore />} />
      <Route path="new/user/:namespace?/:name?" element={<NewUser />} />
      <Route path="new/secret" element={<NewSecret />} />
      <Route path="new/store" element={<NewStore />} />
      <Route path="new/policy" element={<NewPolicy />} />
      <Route path="*" element={<PageNotFound />} />
    </Routes>
  );
}
