// A pane's line to the kernel, which holds all of its state.

import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Action, Status } from "./view";

export interface Kernel {
  status: Status;
  /** Gives the action's number. */
  send: (action: Action) => number;
}

export const KernelContext = createContext<Kernel>(null!);
export const useKernel = () => useContext(KernelContext);

/** A value of the kernel's that the person can change. Theirs shows until the kernel has heard, so no key is lost. */
export function useShared<T>(kernels: T, action: (value: T) => Action): [T, (value: T) => void] {
  const { status, send } = useKernel();
  const [own, setOwn] = useState({ value: kernels, number: 0 });
  return [own.number > status.heard ? own.value : kernels, (value) => setOwn({ value, number: send(action(value)) })];
}
