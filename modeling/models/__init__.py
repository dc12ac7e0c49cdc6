from modeling.models.versions import Choice, Measurement, ModelVersion, Reference

__all__ = ["Choice", "Measurement", "ModelVersion", "Reference"]
