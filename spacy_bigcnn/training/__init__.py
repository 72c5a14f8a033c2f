"""Training runs: the loop, its optimizer and schedules, presets, and distillation."""
