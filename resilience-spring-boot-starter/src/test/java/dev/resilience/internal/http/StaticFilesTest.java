package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.web.firewall.DefaultHttpFirewall;
import org.springframework.security.web.server.firewall.ServerWebExchangeFirewall;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Handlers that clean a path up before they use it. */
class StaticFilesTest {
    private static final List<String> SPELLINGS = List.of(
            "/big/a.txt",
            "//big/a.txt",
            "/big//a.txt",
            "/big/a.txt/",
            "/./big/a.txt",
            "/big/./a.txt",
            "/big/%2e/a.txt",
            "/big/a.txt/.",
            "/big/a.txt;b",
            "/big;b/%61.txt",
            "/big/;b/a.txt",
            "/big%2Fa.txt",
            "/big%5Ca.txt",
            "/big/%2561.txt",
            "/x/../big/a.txt",
            "/x/%2e%2e/big/a.txt",
            "/big/a.txt/x/..",
            "/%20/big/a.txt",
            "/%20big/a.txt",
            "/big/a.txt%20",
            "/big/a.txt%3Bb",
            "/rest/big//a.txt");

    @RestController
    static class App {
        @GetMapping("/rest/{*path}")
        String rest() {
            return "content";
        }

        @GetMapping("/named/{name}/")
        String named() {
            return "named";
        }

        @Bean
        static DefaultHttpFirewall lenient() {
            return new DefaultHttpFirewall();
        }

        @Bean
        static ServerWebExchangeFirewall none() {
            return ServerWebExchangeFirewall.INSECURE_NOOP;
        }
    }

    private static boolean isCharged(HttpResponse<String> reply) {
        return reply.headers().firstValue("RateLimit").isPresent();
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aFileIsChargedHoweverItsPathIsSpelt(WebApplicationType stack, @TempDir Path files) throws IOException {
        Files.writeString(Files.createDirectory(files.resolve("big")).resolve("a.txt"), "content");
        try (Server server = new Server(
                stack,
                List.of(App.class),
                "spring.web.resources.static-locations=" + files.toUri(),
                "resilience.rate-limits.big.rate=1000/h",
                "resilience.http.rules.big.path=/big/a.txt, /rest/big/a.txt, /named/a",
                "resilience.http.rules.big.limits=big")) {
            List<HttpResponse<String>> served = SPELLINGS.stream()
                    .map(server::get)
                    .filter(reply -> reply.body().equals("content"))
                    .toList();

            assertThat(served).hasSizeGreaterThan(3).allMatch(StaticFilesTest::isCharged);
            assertThat(server.get("/named/a/")).matches(reply -> reply.statusCode() == 200 && !isCharged(reply));
        }
    }
}
