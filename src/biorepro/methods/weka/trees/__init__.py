"""Weka's trees and rules, and the search for cuts behind them."""
