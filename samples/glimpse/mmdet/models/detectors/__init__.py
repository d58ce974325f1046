from .glimpse import Glimpse

__all__ = ['Glimpse']
