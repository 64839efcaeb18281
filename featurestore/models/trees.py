"""Constituency trees and their rule counts."""
