package io.gpuusher.app;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.gpuusher.core.filter.Rules;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("io.gpuusher");

  @Test
  void decidingCodeSeesNoFrameworkAndNoClock() {
    classes()
        .that()
        .resideInAPackage("io.gpuusher.core..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "io.gpuusher.core..", "java..", "org.pcollections", "org.jspecify..", "")
        .check(CODE);
    noClasses()
        .that()
        .resideInAPackage("io.gpuusher.core..")
        .should()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(CODE);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      core        |
      format      | core
      http        |
      registry    | core format
      cluster     | core format
      controllers | core format cluster registry
      webhook     | core format cluster http
      extender    | core format cluster http
      events      | core format cluster
      agent       | core format cluster
      insight     | core format cluster registry
      console     | core format cluster registry insight http
      """)
  void aModuleImportsOnlyThoseOfItsRow(String module, String allowed) {
    importsOnly(
        "io.gpuusher.", module, allowed == null ? List.of() : List.of(allowed.split(" ", -1)));
  }

  @Test
  void theRegistryModuleHasNoKubernetesClient() {
    noClasses()
        .that()
        .resideInAPackage("io.gpuusher.registry..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.fabric8..")
        .check(CODE);
  }

  /** The packages of one layer do not import each other. */
  @Test
  void aPackageOfCoreImportsOnlyTheLayersBelowIt() {
    List<String> layers =
        List.of(
            "text",
            "gpu",
            "workload",
            "failure",
            "verdict",
            "pod",
            "node",
            "history",
            "needs",
            "inference fleet",
            "filter",
            "admission scheduling learning defrag");
    List<String> below = new ArrayList<>();
    for (String layer : layers) {
      List<String> names = List.of(layer.split(" ", -1));
      names.forEach(name -> importsOnly("io.gpuusher.core.", name, below));
      below.addAll(names);
    }

    assertThat(CODE.getPackage("io.gpuusher.core").getSubpackages())
        .extracting(JavaPackage::getRelativeName)
        .containsExactlyInAnyOrderElementsOf(below);
  }

  private static void importsOnly(String root, String name, List<String> allowed) {
    String[] packages =
        Stream.concat(Stream.of(name), allowed.stream())
            .map(it -> root + it + "..")
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(root + name + "..")
        .should()
        .dependOnClassesThat(resideInAPackage(root + ".").and(resideOutsideOfPackages(packages)))
        .check(CODE);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("io.gpuusher.(**)").should().beFreeOfCycles().check(CODE);
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(CODE)
        .filteredOn(JavaClass::isTopLevelClass)
        .extracting(JavaClass::getSimpleName)
        .filteredOn(name -> !name.equals("package-info"))
        .doesNotHaveDuplicates();
  }

  @Test
  void nothingUsesTheObjectMappingOfVertx() {
    noClasses().should().dependOnClassesThat().resideInAPackage("io.vertx.core.json..").check(CODE);
  }

  @Test
  void onlyTheFilterAndTheAffinityCallTheRules() {
    classes()
        .that()
        .areAssignableTo(Rules.class)
        .should()
        .onlyHaveDependentClassesThat()
        .resideInAnyPackage("io.gpuusher.core.filter", "io.gpuusher.core.admission.affinity")
        .check(CODE);
  }
}
