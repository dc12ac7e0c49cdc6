from modeling.models.speech import Pronunciation, SpeechResult
from modeling.models.versions import Choice, Measurement, ModelVersion, Reference

__all__ = ["Choice", "Measurement", "ModelVersion", "Pronunciation", "Reference", "SpeechResult"]
