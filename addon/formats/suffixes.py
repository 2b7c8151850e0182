"""The suffixes of the files that Mien reads. The interface needs them without loading NumPy."""

SCRIPTS = (".fml", ".xml", ".eva")
MOTION = (".fap", ".csv", ".tsv", ".txt", ".json")
TIMINGS = (".textgrid", ".json", ".tsv", ".txt", ".xml", ".dat")
AUDIO = (
    ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".mp2", ".m4a", ".aac", ".ac3", ".aif",
    ".aiff", ".wma", ".mka", ".mp4", ".mov", ".mkv", ".webm", ".caf", ".w64", ".au",
)  # fmt: skip


VIDEO = (
    ".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts",
    ".mxf", ".wmv", ".flv", ".ogv", ".3gp", ".dv",
)  # fmt: skip
GAME_FILES = (".glb", ".gltf", ".vrm", ".fbx")
# The last row cannot be read, but its users are told what to save them as.
PICTURES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".jpe", ".webp", ".tif", ".tiff", ".bmp", ".tga", ".avif",
    ".jp2", ".gif", ".psd",
    ".heic", ".heif", ".jxl", ".exr",
)  # fmt: skip
MESHES = (".obj", ".stl", ".ply", ".usd", ".usda", ".usdc", ".usdz", ".abc")
HEADS = (".blend", *GAME_FILES, *MESHES, *PICTURES)
