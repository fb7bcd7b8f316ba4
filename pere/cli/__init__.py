"""What the entry points share. Hydra and wandb appear only here."""
