<?xml version="1.0" encoding="UTF-8"?>
<!-- Packs the jar, the chart and the bill of materials into target/release. Maven runs it. -->
<project>
  <property name="root" location="../.." />
  <property name="name" value="gpu-usher-${version}" />
  <property name="work" location="target/release-work" />
  <property name="out" location="target/release" />
  <delete dir="${work}" />
  <delete dir="${out}" />
  <mkdir dir="${work}" />
  <mkdir dir="${out}" />

  <java classname="picocli.AutoComplete" classpath="target/gpu-usher.jar" fork="true" failonerror="true">
    <arg value="--completionScript=${work}/usher.bash" />
    <arg value="io.gpuusher.app.Main" />
  </java>
  <tar destfile="${out}/${name}.tar.gz" compression="gzip">
    <tarfileset file="${root}/usher" fullpath="${name}/usher" filemode="755" />
    <tarfileset file="${root}/usher" fullpath="${name}/kubectl-usher" filemode="755" />
    <tarfileset file="${work}/usher.bash" prefix="${name}/completions" />
    <tarfileset file="target/gpu-usher.jar" prefix="${name}/lib" />
    <tarfileset dir="jvm" prefix="${name}/lib" />
    <tarfileset dir="${root}/events/schema" prefix="${name}/events/schema" />
    <!-- The README comes with the pages that it links to. -->
    <tarfileset dir="${root}" includes="*.md docs/**" prefix="${name}" />
  </tar>

  <copy todir="${work}/gpu-usher">
    <fileset dir="${root}/charts/gpu-usher" />
  </copy>
  <replaceregexp file="${work}/gpu-usher/values.yaml" encoding="UTF-8"
      match="(?m)^  repository: &quot;&quot;" replace="  repository: &quot;${image}&quot;" />
  <tar destfile="${out}/${name}.tgz" compression="gzip">
    <tarfileset dir="${work}/gpu-usher" prefix="gpu-usher" />
  </tar>

  <!-- Maven makes no bill of materials when it is offline. -->
  <copy file="target/bom.json" tofile="${out}/${name}.cdx.json" failonerror="false" />

  <checksum algorithm="SHA-256" format="MD5SUM" todir="${work}/sums">
    <fileset dir="${out}" />
  </checksum>
  <concat destfile="${out}/SHA256SUMS">
    <fileset dir="${work}/sums" />
  </concat>
</project>
