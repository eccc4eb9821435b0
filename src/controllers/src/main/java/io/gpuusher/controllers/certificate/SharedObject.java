package io.gpuusher.controllers.certificate;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.utils.Serialization;
import io.gpuusher.format.json.Json;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** An object that Helm or Argo CD applies, and in which the replicas fill some fields. */
record SharedObject<T extends HasMetadata>(Resource<T> resource) {
  static final String MANAGER = "gpu-usher";

  Optional<T> get() {
    return Optional.ofNullable(resource.get()).map(this::disown);
  }

  /**
   * Applies a strategic merge patch. Throws with status 409 if the object has changed since it was
   * read.
   */
  void patch(T read, ObjectNode change) {
    change.putObject("metadata").put("resourceVersion", read.getMetadata().getResourceVersion());
    disown(send(PatchType.STRATEGIC_MERGE, change.toString()));
  }

  void watch(Runnable changed) {
    var unused =
        resource
            .runnableInformer(0)
            .exceptionHandler((started, failure) -> true)
            .addEventHandler(
                new ResourceEventHandler<>() {
                  @Override
                  public void onAdd(T object) {
                    changed.run();
                  }

                  @Override
                  public void onUpdate(T before, T after) {
                    changed.run();
                  }

                  @Override
                  public void onDelete(T object, boolean missed) {
                    changed.run();
                  }
                })
            .start();
  }

  /**
   * Removes our entry from the object's {@code managedFields}. Server-side apply refuses to change
   * a field that another manager owns, so with that entry Helm could neither roll back nor switch
   * to the user's own certificate.
   */
  private T disown(T object) {
    var managers = object.getMetadata().getManagedFields();
    var others = managers.stream().filter(it -> !MANAGER.equals(it.getManager())).toList();
    if (others.size() == managers.size()) {
      return object;
    }
    // The whole list is replaced, because removing an entry by index would be invalid if another
    // replica was first. This way the only possible failure is a conflict.
    var steps = Json.array();
    steps
        .addObject()
        .put("op", "replace")
        .put("path", "/metadata/resourceVersion")
        .put("value", object.getMetadata().getResourceVersion());
    steps
        .addObject()
        .put("op", "add")
        .put("path", "/metadata/managedFields")
        .set("value", Json.readStored(Serialization.asJson(others)).node());
    return send(PatchType.JSON, steps.toString());
  }

  private T send(PatchType type, String patch) {
    return resource.patch(
        new PatchContext.Builder().withPatchType(type).withFieldManager(MANAGER).build(), patch);
  }
}
