package dev.resilience;

import static dev.resilience.ManualTest.find;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.util.ClassUtils;

/** Follows docs/getting-started.md on a real server, and holds the Chinese README to the English pages. */
class GettingStartedTest {
    private static final Path PAGE = Path.of("../docs/getting-started.md");
    private static final Path README = Path.of("../README.md");
    private static final Path CHINESE = Path.of("../README.zh-CN.md");

    /** A command's path, its JSON body, and the comment that gives the reply's body or status. */
    private static final Pattern CURL =
            Pattern.compile("curl (?:-i )?localhost:8080(\\S+)(?: -H '[^']+' -d '(.+)')?(?: +# (.+))?");

    @Test
    void eachStepGivesWhatThePageShows(@TempDir Path folder) throws Exception {
        Path settings = Files.writeString(folder.resolve("application.yml"), block("yaml"));
        compile(Files.writeString(folder.resolve("TrialController.java"), block("java")));
        ClassLoader original = Thread.currentThread().getContextClassLoader();
        try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, original)) {
            ClassUtils.overrideThreadContextClassLoader(loader);
            try (Server server = new Server(
                    WebApplicationType.SERVLET,
                    List.of(loader.loadClass("TrialController"), ManualTime.class),
                    "spring.config.additional-location=" + settings.toUri())) {
                List<HttpResponse<String>> replies = find("(?m)^(curl .*)", PAGE).stream()
                        .map(command -> run(command, server))
                        .toList();

                HttpResponse<String> refusal = replies.get(replies.size() - 1);
                assertThat(refusal.body()).isEqualTo(block("json").strip());
                assertThat(refusal.headers().firstValue("Retry-After")).isPresent();
                String console = find("<http://localhost:8080(\\S+)>", PAGE).get(0);
                assertThat(server.get(console).body()).contains("<html");
                assertThat(server.get("/actuator/resiliencecallers/refusals").body())
                        .contains("/trial/search");
            }
        } finally {
            Thread.currentThread().setContextClassLoader(original);
        }
    }

    @Test
    void theChineseReadmeHasTheCodeOfTheEnglishPages() throws IOException {
        assertThat(code(CHINESE)).isNotEmpty().hasSameElementsAs(code(README, PAGE));
    }

    @Test
    void bothReadmesListTheSamePages() throws IOException {
        String links = "]\\((docs/[^)]+)\\)";
        assertThat(find(links, CHINESE)).hasSameElementsAs(find(links, README));
    }

    private static HttpResponse<String> run(String command, Server server) {
        Matcher curl = CURL.matcher(command);
        assertThat(curl.matches()).as(command).isTrue();
        HttpResponse<String> reply =
                curl.group(2) == null ? server.get(curl.group(1)) : server.post(curl.group(1), curl.group(2));
        String shown = curl.group(3) == null ? "200" : curl.group(3);
        assertThat(shown.matches("\\d+") ? String.valueOf(reply.statusCode()) : reply.body())
                .as(command)
                .isEqualTo(shown);
        return reply;
    }

    private static void compile(Path source) {
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    private static String block(String language) throws IOException {
        return find("(?s)```" + language + "\n(.*?)```", PAGE).get(0);
    }

    /** The code blocks, without the comments on Maven's commands, which are translated. */
    private static List<String> code(Path... pages) throws IOException {
        List<String> blocks = new ArrayList<>();
        for (Path page : pages) {
            blocks.addAll(find("(?s)```(\\w+\n.*?)```", page));
        }
        blocks.replaceAll(block -> block.replaceAll("(?m)^(\\./mvnw.*?) +#.*", "$1"));
        return blocks;
    }
}
