package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Priority;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.Canaries;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.handler.SimpleUrlHandlerMapping;

/** An application whose interceptor keeps the login in a ThreadLocal and never clears it, on one server thread. */
class InterceptorLoginTest {
    private static final ThreadLocal<String> LOGIN = new ThreadLocal<>();
    private static final List<String> intercepted = new CopyOnWriteArrayList<>();
    private static final AtomicInteger questions = new AtomicInteger();
    private static final AtomicInteger names = new AtomicInteger();
    private static Server server;

    static class Carts {
        @Degradable(name = "cart", priority = Priority.P2, stale = "1h")
        String cart() {
            if (Api.broken) {
                throw new IllegalStateException("down");
            }
            return "cart of " + LOGIN.get();
        }

        @RateLimited(name = "each", rate = "1/h", per = "user")
        String limited() {
            return "ok";
        }
    }

    @RestController
    static class Api {
        static volatile boolean broken;
        final Carts carts;

        Api(Carts carts) {
            this.carts = carts;
        }

        @GetMapping({"/ruled/plain", "/team", "/open", "/audited", "/canary"})
        String plain() {
            return "ok";
        }

        @GetMapping("/ruled/async")
        Callable<String> async() {
            return () -> "ok";
        }

        @GetMapping("/ruled/forward")
        ModelAndView forward() {
            return new ModelAndView("forward:/ruled/plain");
        }

        @GetMapping("/ruled/error")
        void error(HttpServletResponse response) throws IOException {
            response.sendError(418);
        }

        @GetMapping("/ruled/checked")
        void checked() throws IOException {
            throw new IOException("checked");
        }

        @ExceptionHandler(IOException.class)
        @ResponseStatus(HttpStatus.CONFLICT)
        void onChecked() {}

        @GetMapping("/public/forward")
        ModelAndView forwardToLogin(@RequestParam String to) {
            return new ModelAndView("forward:" + to);
        }

        @GetMapping("/cart")
        String cart() {
            return carts.cart();
        }

        @GetMapping("/limited")
        String limited() {
            return carts.limited();
        }

        @GetMapping("/elsewhere")
        Callable<String> elsewhere() {
            return carts::limited;
        }
    }

    static class Login implements HandlerInterceptor {
        @Override
        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
            intercepted.add(String.valueOf(request.getHeader("X-Key")));
            LOGIN.set(request.getHeader("X-User"));
            request.setAttribute("team", request.getHeader("X-Team"));
            if (request.getHeader("X-Reject") != null) {
                response.setStatus(401);
                return false;
            }
            return true;
        }
    }

    static class Web implements WebMvcConfigurer {
        final Carts carts;
        final Canaries canaries;
        final WebApplicationContext context;

        Web(Carts carts, Canaries canaries, WebApplicationContext context) {
            this.context = context;
            this.carts = carts;
            this.canaries = canaries;
        }

        @Override
        public void addInterceptors(InterceptorRegistry registry) {
            registry.addInterceptor(new Login())
                    .excludePathPatterns("/public/**")
                    .order(Ordered.LOWEST_PRECEDENCE);
            registry.addInterceptor(new HandlerInterceptor() {
                        @Override
                        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object to) {
                            if (request.getRequestURI().equals("/audited")) {
                                carts.limited();
                            }
                            response.setHeader("X-Canary", String.valueOf(canaries.includes("beta")));
                            return true;
                        }
                    })
                    .order(Ordered.LOWEST_PRECEDENCE);
        }

        @Bean
        static RouterFunction<ServerResponse> routes() {
            return RouterFunctions.route()
                    .GET("/ruled/function", request -> ServerResponse.ok().body("ok"))
                    .build();
        }

        @Bean
        static SimpleUrlHandlerMapping ownMapping() {
            HttpRequestHandler handler = (request, response) -> response.setStatus(200);
            SimpleUrlHandlerMapping mapping = new SimpleUrlHandlerMapping(Map.of("/ruled/mapped", handler), 0);
            mapping.setInterceptors(new Login());
            return mapping;
        }

        @Bean
        static ServletRegistrationBean<HttpServlet> otherServlet() {
            return new ServletRegistrationBean<>(
                    new HttpServlet() {
                        @Override
                        protected void doGet(HttpServletRequest request, HttpServletResponse response) {}
                    },
                    "/ruled/servlet");
        }
    }

    static class Callers {
        @Bean
        static CallerResolver resolver() {
            return (request, principal) -> {
                questions.incrementAndGet();
                String key = request.getHeaders().getFirst("X-Key");
                if (key != null) {
                    return new CallerResolver.Caller(key, "keyed");
                }
                if (request.getHeaders().getFirst("X-Strict") != null && LOGIN.get() == null) {
                    throw new IllegalStateException("Nobody is logged in");
                }
                return new CallerResolver.Caller(principal != null ? principal.getName() : LOGIN.get(), (String)
                        request.getAttributes().get("team"));
            };
        }

        @Bean
        static Filter singleSignOn() {
            return (request, response, chain) -> {
                String name = ((HttpServletRequest) request).getHeader("X-Principal");
                chain.doFilter(
                        name == null
                                ? request
                                : new HttpServletRequestWrapper((HttpServletRequest) request) {
                                    @Override
                                    public Principal getUserPrincipal() {
                                        return () -> name;
                                    }
                                },
                        response);
            };
        }
    }

    private static Server start(Class<?>... beans) {
        return new Server(
                WebApplicationType.SERVLET,
                List.of(beans),
                "server.tomcat.threads.max=1",
                "server.tomcat.threads.min-spare=1",
                "spring.web.resources.static-locations=classpath:/dev/resilience/internal/console/",
                "spring.mvc.static-path-pattern=/ruled/static/**",
                "resilience.shedding.mode=off",
                "resilience.rate-limits.ruled.rate=2/h",
                "resilience.rate-limits.ruled.per=user",
                "resilience.http.rules.ruled.path=/ruled/**",
                "resilience.http.rules.ruled.limits=ruled",
                "resilience.rate-limits.team.rate=1/h",
                "resilience.rate-limits.team.per=tenant",
                "resilience.http.rules.team.path=/team",
                "resilience.http.rules.team.limits=team",
                "resilience.http.trusted-proxies=127.0.0.1",
                "resilience.http.deny=user:spammer user:John Smith，tenant：gone",
                "resilience.http.allow=user:vip",
                "resilience.http.canaries.beta.include=user:tester");
    }

    private static Server startIntercepted() {
        return start(Carts.class, Api.class, Web.class, Callers.class);
    }

    @BeforeAll
    static void startServer() {
        server = startIntercepted();
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    private static String newName() {
        return "user" + names.incrementAndGet();
    }

    private static HttpResponse<String> get(Server from, String path, String... headers) {
        return from.send(from.request(path).headers(headers));
    }

    private static List<Integer> statuses(String path, String header, String... values) {
        return Stream.of(values)
                .map(value -> get(server, path, header, value).statusCode())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "async", "forward", "function", "mapped", "static/icon.svg"})
    void aRuleChargesTheInterceptorsUserOnceWhateverServesTheRequest(String path) {
        String ann = newName();

        assertThat(statuses("/ruled/" + path, "X-User", ann, ann, ann, newName(), "spammer"))
                .containsExactly(200, 200, 429, 200, 403);
        assertThat(get(server, "/ruled/" + path, "X-User", ann).body()).contains("\"guard\":\"ruled\"");
    }

    @Test
    void anErrorPageIsNotChargedAndACheckedExceptionReachesItsHandler() {
        String ann = newName();
        String bob = newName();

        assertThat(statuses("/ruled/error", "X-User", ann, ann, ann)).containsExactly(418, 418, 429);
        assertThat(statuses("/ruled/checked", "X-User", bob, bob, bob)).containsExactly(409, 409, 429);
    }

    @Test
    void thePreviousRequestsUserNeitherDeniesNorExemptsTheNext() {
        String ann = newName();

        assertThat(statuses("/ruled/plain", "X-User", "spammer", ann, "vip", ann, "vip", ann, "vip", "John Smith"))
                .containsExactly(403, 200, 200, 200, 200, 429, 200, 403);
    }

    @Test
    void anonymousCallersCountByAddress() {
        get(server, "/open", "X-User", "vip");

        assertThat(statuses("/ruled/plain", "X-Forwarded-For", "192.0.2.1", "192.0.2.1", "192.0.2.1", "192.0.2.2"))
                .containsExactly(200, 200, 429, 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/limited", "/elsewhere", "/audited", "/public/forward?to=/limited"})
    void aGuardCountsEachUserInAHandlerOnAnotherThreadInAnInterceptorAndAfterAForward(String path) {
        String ann = newName();

        assertThat(statuses(path, "X-User", ann, newName(), ann)).containsExactly(200, 200, 429);
    }

    @Test
    void aStaleValueGoesToItsOwnUserAlone() {
        get(server, "/cart", "X-User", "bob");
        get(server, "/cart", "X-User", "ann");
        Api.broken = true;
        try {
            assertThat(get(server, "/cart", "X-User", "bob").body()).isEqualTo("cart of bob");
            assertThat(get(server, "/cart", "X-User", "cy").statusCode()).isEqualTo(500);
        } finally {
            Api.broken = false;
        }
    }

    @Test
    void aTenantFromAnInterceptorCountsAlthoughSpringSecurityKnewTheUser() {
        String login = RuledServer.login("operator", "secret");

        assertThat(Stream.of("red", "blue", "red", "gone")
                        .map(team -> get(server, "/team", "X-Team", team, "Authorization", login)
                                .statusCode()))
                .containsExactly(200, 200, 429, 403);
    }

    @Test
    void theResolversPrincipalIsTheServletsWhereSpringSecurityGivesNone() {
        String ann = newName();

        assertThat(statuses("/ruled/plain", "X-Principal", ann, ann, ann, newName()))
                .containsExactly(200, 200, 429, 200);
    }

    @Test
    void aServletOutsideSpringMvcMeetsTheRulesInTheFilter() {
        String key = newName();

        assertThat(statuses("/ruled/servlet", "X-Key", key, key, key, "spammer"))
                .containsExactly(200, 200, 429, 403);
    }

    @Test
    void anInterceptorCanAskForACanary() {
        assertThat(Stream.of("tester", "ann")
                        .flatMap(user ->
                                get(server, "/canary", "X-User", user).headers().allValues("X-Canary").stream()))
                .containsExactly("true", "false");
    }

    @Test
    void mockMvcSeesTheSameRules() throws Exception {
        WebApplicationContext context = server.bean(Web.class).context;
        MockMvc mvc = MockMvcBuilders.webAppContextSetup(context)
                .addFilters(Stream.of("resilienceRequestFilter", "resilienceCallerFilter")
                        .map(name -> context.getBean(name, FilterRegistrationBean.class)
                                .getFilter())
                        .toArray(Filter[]::new))
                .build();
        List<Integer> statuses = new ArrayList<>();
        try {
            for (String user : List.of("spammer", newName())) {
                statuses.add(mvc.perform(MockMvcRequestBuilders.get("/open").header("X-User", user))
                        .andReturn()
                        .getResponse()
                        .getStatus());
            }
        } finally {
            LOGIN.remove();
        }

        assertThat(statuses).containsExactly(403, 200);
    }

    @Test
    void aUserKnownBeforeIsRefusedBeforeTheInterceptorsAndALeftoverOfARejectedRequestIsNotTrusted() {
        try (Server fresh = startIntercepted()) {
            intercepted.clear();
            assertThat(Stream.of("key", "key", "key", "spammer")
                            .map(key -> get(fresh, "/ruled/plain", "X-Key", key).statusCode()))
                    .containsExactly(200, 200, 429, 403);
            assertThat(intercepted).containsExactly("key", "key");

            assertThat(get(fresh, "/open", "X-User", "spammer", "X-Reject", "1", "X-Strict", "1")
                            .statusCode())
                    .isEqualTo(401);
            assertThat(get(fresh, "/open", "X-User", "ann").statusCode()).isEqualTo(200);
            assertThat(get(fresh, "/open", "X-Strict", "1").statusCode()).isEqualTo(500);
        }
    }

    @Test
    void withNoInterceptorsTheResolverIsAskedOnce() {
        try (Server plain = start(Carts.class, Api.class, Callers.class)) {
            questions.set(0);

            assertThat(get(plain, "/limited", "X-Other", "1").statusCode()).isEqualTo(200);
            assertThat(questions).hasValue(1);
        }
    }
}
