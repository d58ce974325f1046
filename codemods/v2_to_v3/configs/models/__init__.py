"""The parts of `model` that mmdet 3 spells or builds differently."""
