package io.gpuusher.e2e.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;
import tools.jackson.databind.JsonNode;

/** Headless Chromium, through the chromedriver on the PATH. It can resolve no name. */
public final class Browser implements AutoCloseable {
  private static final String FLAGS =
      "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
          + " --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"
          + " --remote-debugging-pipe --hide-scrollbars";

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final String driverUrl;
  private final RemoteWebDriver driver;

  public Browser(Sandbox sandbox) throws IOException {
    int port = Loopback.freePort();
    sandbox
        .start("chromedriver", Command.of("chromedriver", "--port=" + port))
        .awaitReady(() -> Loopback.answersOk(port, "/status"));
    var options = new ChromeOptions().addArguments(FLAGS.split(" ", -1));
    options.addArguments(
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--user-data-dir=" + sandbox.newFolder("chromium"));
    if (new UnixSystem().getUid() == 0) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
    driverUrl = "http://" + Loopback.HOST + ":" + port;
    driver = new RemoteWebDriver(URI.create(driverUrl).toURL(), options, false);
    resize(1280, 800);
    prefer("light");
  }

  /** Loads the page anew, and waits for its first data. */
  public void open(String url) {
    driver.get("about:blank");
    errors();
    driver.get(url);
    // The router sets the title at once, unless a script could not be loaded.
    assertThat(driver.getTitle()).as(() -> errors().toString()).contains("·");
    awaitText("#pulse", "Live");
  }

  public String url() {
    return driver.getCurrentUrl();
  }

  public WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  public void follow(String linkText) {
    driver.findElement(By.linkText(linkText)).click();
  }

  public void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  public Object evaluate(String expression, Object... arguments) {
    return driver.executeScript("return " + expression, arguments);
  }

  public List<String> texts(String selector) {
    String all = "[...document.querySelectorAll(arguments[0])].map(it => it.textContent)";
    return ((List<?>) evaluate(all, selector)).stream().map(String::valueOf).toList();
  }

  public void awaitText(String selector, String... parts) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(50))
        .untilAsserted(() -> assertThat(String.join("\n", texts(selector))).contains(parts));
  }

  /**
   * Returns the text of each element that is wider than the window or has to be scrolled sideways.
   */
  public List<String> overflowing() {
    String wide =
        "[...document.querySelectorAll('html, .card, .scroll:not(:has(svg))')]"
            + ".filter(it => it.scrollWidth > it.clientWidth).map(it => it.textContent)";
    return ((List<?>) evaluate(wide)).stream().map(String::valueOf).toList();
  }

  /** What the page has logged since the last call: exceptions, failed loads and policy breaches. */
  public List<String> errors() {
    return call("se/log", "type: browser").findValuesAsString("message");
  }

  public void resize(int width, int height) {
    devTools(
        "Emulation.setDeviceMetricsOverride",
        "{width: %d, height: %d, deviceScaleFactor: 1, mobile: false}".formatted(width, height));
  }

  public void prefer(String scheme) {
    devTools(
        "Emulation.setEmulatedMedia",
        "{features: [{name: prefers-color-scheme, value: " + scheme + "}]}");
  }

  /** Saves a screenshot in {@code target/screenshots}, for a person to look at. */
  public void screenshot(String name) {
    try {
      Path folder = Files.createDirectories(Path.of("target", "screenshots"));
      Files.write(folder.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void devTools(String command, String parameters) {
    call("goog/cdp/execute", "cmd: " + command + "\nparams: " + parameters);
  }

  private JsonNode call(String path, String yaml) {
    var response =
        Http.send(
            http,
            HttpRequest.newBuilder(
                    URI.create(driverUrl + "/session/" + driver.getSessionId() + "/" + path))
                .POST(HttpRequest.BodyPublishers.ofString(Api.yaml(yaml).toString()))
                .build());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.MAPPER.readTree(response.body());
  }

  @Override
  public void close() {
    driver.quit();
  }
}
