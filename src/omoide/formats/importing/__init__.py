"""What an import does with folders and parallel files, and what it checks first."""
