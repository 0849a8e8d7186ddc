import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { SECOND } from "../lib/time";
import { isRefusal } from "./problem";

const RETRY_INTERVAL = 5 * SECOND;

const newClient = () =>
  new QueryClient({
    defaultOptions: {
      queries: {
        networkMode: "always",
        retry: (failures, error) => failures < 1 && !isRefusal(error),
        // A panel that was opened during an outage catches up by itself.
        refetchInterval: ({ state }) =>
          state.error && !isRefusal(state.error) ? RETRY_INTERVAL : false,
      },
    },
  });

/** Holds what has been read. With a new `key`, all of that is dropped. */
export function QueryProvider({ children }: { children: ReactNode }) {
  const [client] = useState(newClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
