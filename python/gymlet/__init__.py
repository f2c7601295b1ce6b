"""Gymlet's bridge to TRL and Ray. The environments and the estimators stay in TypeScript."""
