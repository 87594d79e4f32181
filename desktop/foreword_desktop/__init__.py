"""Foreword's desktop application, built with Qt."""
