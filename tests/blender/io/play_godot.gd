# Plays a clip of an imported scene, and prints the weight of each morph target at half a second.
extends SceneTree

func _init():
	var scene = load("res://character.glb").instance()
	var player = scene.get_node("AnimationPlayer")
	get_root().add_child(scene)
	player.play("line")
	player.seek(0.5, true)
	var weights = {}
	_collect(scene, weights)
	print(JSON.print(weights))
	quit()

func _collect(node, weights):
	if node is MeshInstance:
		for index in node.mesh.get_blend_shape_count():
			var name = node.mesh.get_blend_shape_name(index)
			weights[name] = node.get("blend_shapes/" + name)
	for child in node.get_children():
		_collect(child, weights)
