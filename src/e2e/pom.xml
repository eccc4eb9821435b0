<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.gpuusher</groupId>
    <artifactId>gpu-usher-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>gpu-usher-e2e</artifactId>
  <description>The demo, benchmarks and end-to-end tests.</description>

  <properties>
    <jmh.version>1.37</jmh.version>
    <!--
      Options for the end-to-end tests' JVMs, and for the jar when they start it. A JVM without the
      optimising compiler does not use the CPU's AES and SHA instructions. ChaCha20 is then four
      times as fast as AES, and stretching the key of a key store in memory is a tenth of a start.
    -->
    <test.crypto>-Djdk.tls.client.cipherSuites=TLS_CHACHA20_POLY1305_SHA256 -Djdk.tls.server.cipherSuites=TLS_CHACHA20_POLY1305_SHA256 -Dkeystore.pkcs12.keyPbeIterationCount=1</test.crypto>
    <!-- How many test classes run at once. A class spends much of its time waiting for its servers. -->
    <usher.forks>5</usher.forks>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-app</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-sandbox</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-registry</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpuusher</groupId>
      <artifactId>gpu-usher-agent</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty-shaded</artifactId>
      <version>1.85.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>1.85.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
      <exclusions>
        <!-- It would download browsers and report usage. -->
        <exclusion>
          <groupId>org.seleniumhq.selenium</groupId>
          <artifactId>selenium-manager</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.cloudevents</groupId>
      <artifactId>cloudevents-kafka</artifactId>
      <version>4.0.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.cloudevents</groupId>
      <artifactId>cloudevents-json-jackson</artifactId>
      <version>4.0.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>gpu-usher-e2e</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>${test.jvm} ${test.crypto}</argLine>
          <!-- This order ends with short classes, so that no fork runs alone for long. -->
          <runOrder>alphabetical</runOrder>
          <environmentVariables>
            <!-- Kubernetes' servers and clients spend less CPU time on garbage collection. -->
            <GOGC>400</GOGC>
          </environmentVariables>
          <systemPropertyVariables>
            <usher.jarOptions>${test.crypto}</usher.jarOptions>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>default</id>
            <configuration>
              <excludedGroups>timed</excludedGroups>
              <forkCount>${usher.forks}</forkCount>
              <environmentVariables>
                <!-- The forks already fill the cores, so a Go program's second thread would only
                     spend CPU time looking for work. -->
                <GOMAXPROCS>1</GOMAXPROCS>
              </environmentVariables>
            </configuration>
          </execution>
          <execution>
            <!-- These classes check the product's bounds in wall-clock time, which hold only while
                 the servers get CPU time. So they run after the others, with a core for each. -->
            <id>timed</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <groups>timed</groups>
              <forkCount>2</forkCount>
              <summaryFile>${project.build.directory}/failsafe-reports/timed-summary.xml</summaryFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The launcher runs the demo and the benchmarks on this class path. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Lets the tests start the jar and Kafka sooner: see ClassArchives. It pays only when many tests run. -->
    <profile>
      <id>class-archive</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <class.archives>${project.build.directory}/class-archives</class.archives>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <usher.classArchives>${class.archives}</usher.classArchives>
              </systemPropertyVariables>
            </configuration>
          </plugin>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <phase>pre-integration-test</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <skip>${skipTests}</skip>
                  <target>
                    <java classname="io.gpuusher.e2e.stage.ClassArchives" classpathref="maven.runtime.classpath"
                        fork="true" failonerror="true">
                      <jvmarg line="${test.jvm}" />
                      <sysproperty key="usher.root" value="${maven.multiModuleProjectDirectory}" />
                      <sysproperty key="usher.classArchives" value="${class.archives}" />
                      <sysproperty key="usher.jarOptions" value="${test.crypto}" />
                      <env key="DOCKER_CONFIG" value="${test.docker}" />
                    </java>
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
