export interface Toast {
  text: string;
  isAlert: boolean;
  undo?(): unknown;
}

export const UNDO_MILLISECONDS = 30_000;

/** Messages that stay in sight wherever the page is scrolled to, and whichever view is open. */
class Toasts {
  shown = $state.raw<Toast[]>([]);

  /** It stays until it is dismissed. */
  alert(text: string): void {
    this.shown = [...this.shown.filter((other) => other.text !== text), { text, isAlert: true }];
  }

  offerUndo(text: string, undo: () => unknown): void {
    const toast = { text, isAlert: false, undo };
    this.shown = [...this.shown, toast];
    setTimeout(() => this.dismiss(toast), UNDO_MILLISECONDS);
  }

  dismissAlerts(): void {
    this.shown = this.shown.filter(({ isAlert }) => !isAlert);
  }

  dismiss(toast: Toast): void {
    this.shown = this.shown.filter((other) => other !== toast);
  }
}

export const toasts = new Toasts();
