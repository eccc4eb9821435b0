<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.gpuusher</groupId>
    <artifactId>gpu-usher-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>gpu-usher-app</artifactId>
  <description>Command line, configuration and wiring: the shipped jar.</description>

  <dependencies>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-controllers</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-webhook</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-extender</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-events</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-insight</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-console</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-agent</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-micrometer-metrics</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-cluster</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- The remaining modules wait for these tests, so a core would be idle. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/gpu-usher.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <excludes>
                  <!-- Usher reads these API groups as JSON, or not at all. The client's own classes
                       refer to the models of extensions, certificates and node, so those stay. -->
                  <exclude>io.fabric8:kubernetes-model-apiextensions</exclude>
                  <exclude>io.fabric8:kubernetes-model-discovery</exclude>
                  <exclude>io.fabric8:kubernetes-model-events</exclude>
                  <exclude>io.fabric8:kubernetes-model-flowcontrol</exclude>
                  <exclude>io.fabric8:kubernetes-model-gatewayapi</exclude>
                  <exclude>io.fabric8:kubernetes-model-metrics</exclude>
                  <exclude>io.fabric8:kubernetes-model-networking</exclude>
                  <exclude>io.fabric8:kubernetes-model-rbac</exclude>
                  <exclude>io.fabric8:kubernetes-model-resource</exclude>
                  <exclude>io.fabric8:kubernetes-model-storageclass</exclude>
                  <!-- The gRPC client needs Guava only for generated stubs, and the agent has none. -->
                  <exclude>com.google.guava:*</exclude>
                  <!-- Prometheus' protobuf format. /metrics serves text. -->
                  <exclude>io.prometheus:prometheus-metrics-exposition-formats</exclude>
                </excludes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/jandex.idx</exclude>
                    <exclude>META-INF/io.netty.versions.properties</exclude>
                  </excludes>
                </filter>
                <!-- Each pattern drops a library's native code for all platforms but those that it
                     names, which are the platforms of docs/getting-started/release.md. -->
                <filter>
                  <artifact>org.xerial:sqlite-jdbc</artifact>
                  <excludes>
                    <exclude>%regex[org/sqlite/native/(?!(Linux|Linux-Musl|Mac)/(x86_64|aarch64)/).*[.](so|dll|dylib|jnilib)]</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>com.github.luben:zstd-jni</artifact>
                  <excludes>
                    <exclude>%regex[(?!(linux|darwin)/(amd64|x86_64|aarch64)/|win/amd64/).*[.](so|dll|dylib|jnilib)]</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>org.xerial.snappy:snappy-java</artifact>
                  <excludes>
                    <exclude>%regex[org/xerial/snappy/native/(?!(Linux|Mac)/(x86_64|aarch64)/|Windows/x86_64/).*[.](so|dll|dylib|jnilib)]</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>at.yawk.lz4:lz4-java</artifact>
                  <excludes>
                    <exclude>%regex[net/jpountz/util/(?!(linux|darwin|windows)/(amd64|x86_64|aarch64)/).*[.](so|dll|dylib|jnilib)]</exclude>
                  </excludes>
                </filter>
                <!-- Every list request reflects on a class whose methods return autoscaling/v1's Scale. -->
                <filter>
                  <artifact>io.fabric8:kubernetes-model-autoscaling</artifact>
                  <includes>
                    <include>io/fabric8/kubernetes/api/model/autoscaling/v1/**</include>
                  </includes>
                </filter>
                <!-- The specifications from which Kafka's build generated its protocol classes. -->
                <filter>
                  <artifact>org.apache.kafka:kafka-clients</artifact>
                  <excludes>
                    <exclude>common/message/**</exclude>
                  </excludes>
                </filter>
                <!-- Usher builds certificates with Bouncy Castle, but signs them with the JDK. If Netty
                     found the provider, it would load 600 classes during the first TLS handshake. -->
                <filter>
                  <artifact>org.bouncycastle:bcprov-jdk18on</artifact>
                  <excludes>
                    <exclude>**/org/bouncycastle/jce/provider/**</exclude>
                    <exclude>**/org/bouncycastle/pqc/crypto/**</exclude>
                    <exclude>**/org/bouncycastle/pqc/jcajce/**</exclude>
                    <exclude>META-INF/services/java.security.Provider</exclude>
                  </excludes>
                </filter>
                <!-- Phonetic encoders. -->
                <filter>
                  <artifact>commons-codec:commons-codec</artifact>
                  <excludes>
                    <exclude>org/apache/commons/codec/language/**</exclude>
                  </excludes>
                </filter>
                <!-- Pack200, which no image layer uses. -->
                <filter>
                  <artifact>org.apache.commons:commons-compress</artifact>
                  <excludes>
                    <exclude>org/apache/commons/compress/harmony/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE.txt</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE.txt</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/FastDoubleParser-LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/FastDoubleParser-ThirdParty-LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/Schubfach-LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer" />
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>io.gpuusher.app.Main</mainClass>
                  <manifestEntries>
                    <Multi-Release>true</Multi-Release>
                    <Implementation-Version>${project.version}</Implementation-Version>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- What a user downloads, in target/release. -Dquick leaves it out. -->
    <profile>
      <id>release</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <!-- The packaged chart's default for image.repository. -->
        <release.image />
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.cyclonedx</groupId>
            <artifactId>cyclonedx-maven-plugin</artifactId>
            <version>2.9.3</version>
            <executions>
              <execution>
                <phase>prepare-package</phase>
                <goals>
                  <goal>makeBom</goal>
                </goals>
                <configuration>
                  <projectType>application</projectType>
                  <outputFormat>json</outputFormat>
                  <includeProvidedScope>false</includeProvidedScope>
                  <skipAttach>true</skipAttach>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <ant antfile="release.xml">
                      <property name="version" value="${project.version}" />
                      <property name="image" value="${release.image}" />
                    </ant>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
