package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.web.CallerResolver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;

/** The lists of the HTTP settings, with the separators and the full-width forms that people type. */
class TypedListsTest {
    @ParameterizedTest
    @ValueSource(strings = {",", ", ", "，", "、", " ", ";", "; ", "；", "\u3000", "\u00a0", "\n", " ， "})
    void everyListTakesEverySeparator(String separator) {
        assertThat(CallerList.valueOf(String.join(separator, "user:a", "tenant:b", "192.0.2.7", "ip:::1", "user:c")))
                .containsExactly("user:a", "tenant:b", "192.0.2.7", "ip:::1", "user:c");
        assertThat(StringList.valueOf("per-ip" + separator + "下单")).containsExactly("per-ip", "下单");
        assertThat(IpRanges.valueOf("ip: 10.0.0.0/8" + separator + "::1")).hasToString("10.0.0.0/8,::1");
        assertThat(PathPatterns.valueOf("/a/{id:[0-9;]{1,3}}" + separator + "/订单/**")
                        .all())
                .containsExactly("/a/{id:[0-9;]{1,3}}", "/订单/**");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            user：a，user：b | user:a,user:b
            ＵＳＥＲ：ａ | USER:ａ
            user：张三、tenant：（甲） | user:张三,tenant:（甲）
            ＩＰ：１０．０．０．１ １０。０。０。２ | IP:10.0.0.1,10.0.0.2
            user:John Smith user:Ann Lee | user:John Smith,user:Ann Lee
            user : a user : b； | user : a,user : b
            user: 192.0.2.7 | user: 192.0.2.7
            2001:db8:: 2001:db8:1:: | 2001:db8::,2001:db8:1::
            header:X-Real-Ip = 192.0.2.7 cookie：beta＝1 | header:X-Real-Ip = 192.0.2.7,cookie:beta＝1
            header:Accept=text/html;q=1 | header:Accept=text/html;q=1
            """)
    void theSyntaxOfAnEntryIsFoldedAndItsNameStaysExact(String typed, String clean) {
        assertThat(CallerList.valueOf(typed)).containsExactly(clean.split(","));
        assertThat(CallerList.valueOf(clean)).hasToString(clean);
    }

    @Test
    void fullWidthSyntaxIsReadLikeTheCleanForm() {
        assertThat(StringList.valueOf("ＧＥＴ，POST")).containsExactly("GET", "POST");
        assertThat(TenantSource.valueOf("ｈｅａｄｅｒ：X-Tenant")).hasToString("header:X-Tenant");
        assertThat(IpRanges.valueOf("ｉｐ：１０．０．０．０／８")).hasToString("10.0.0.0/8");
        assertThat(PathPatterns.valueOf("／api／（新）／＊＊")).hasToString("/api/（新）/**");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "user:a，b",
                "user:a; b",
                "user:a、b",
                "user:a usr:b",
                "user:a 用户：b",
                "user:a|user:b",
                "user:a/user:b",
                "user:a。user:b",
                "user:CN=Ann,CN=Bob",
                "user:CN=Ann,O=Acme,CN=Bob,O=Acme",
                "user:C=US,O=Acme,CN=Ann,C=US,O=Acme,CN=Bob",
                "user:uid=ann,dc=acme,dc=org, uid=bob,dc=acme,dc=org"
            })
    void twoNamesInOneEntryGetAMessageAndAreStillReadFromAStoredChange(String typed) {
        for (String key : new String[] {"http.deny", "http.allow", "http.canaries.c.include"}) {
            assertThat(Apps.mistakesOf(Apps.with().withPropertyValues("resilience." + key + "=" + typed)))
                    .singleElement()
                    .asString()
                    .contains("as one name");
            Apps.with()
                    .withPropertyValues("resilience.http.canaries.c.share=1%")
                    .run(context -> assertThatThrownBy(
                                    () -> context.getBean(Resilience.class).change(key, typed))
                            .hasMessageContaining("as one name"));
        }
        assertThat(CallerList.valueOf(typed)).containsExactly(typed);
    }

    @ParameterizedTest
    @ValueSource(strings = {"user:“a”", "user:'a'", "user:a\u200b"})
    void aNameInQuotesOrWithAnInvisibleEdgeGetsAMessage(String typed) {
        assertThat(Apps.mistakesOf(Apps.with().withPropertyValues("resilience.http.deny=" + typed)))
                .singleElement()
                .asString()
                .contains("Remove them");
    }

    @Test
    void aNameMayHoldTheSignsOfAnIdentityProvider() {
        Apps.with()
                .withPropertyValues("resilience.http.deny=user:auth0|42,user:urn:user:7,user:O'Brien,user:a+b@c.org")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "user:CN=Ann,CN=Users,DC=acme,DC=org",
                "user:DC=org,DC=acme,DC=eu,CN=Ann",
                "user: CN = Ann Lee, OU=Sales, O=\"Acme, Inc.\", C=US",
                "tenant:1.2.840.113549.1.9.1=#1603614062,CN=张三"
            })
    void aDistinguishedNameIsOneEntry(String entry) {
        CallerList list = CallerList.valueOf("192.0.2.7," + entry + ",192.0.2.8");
        list.checkNames("http.deny");
        assertThat(list).containsExactly("192.0.2.7", entry, "192.0.2.8");
    }

    @Test
    void aUserWithADistinguishedNameIsDeniedByAListItemOrAnAddedEntry() {
        String ann = "CN=Ann,OU=Sales,O=Acme";
        String john = "CN=Doe\\, John, O=Acme";
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(RuledServer.Api.class, UserFromHeader.class),
                "management.endpoint.resiliencechanges.access=unrestricted",
                "resilience.http.deny[0]=user:" + ann,
                "resilience.http.deny[1]=user:Ym9i=",
                "resilience.http.deny[2]=192.0.2.7")) {
            Function<String, Integer> status = user ->
                    server.send(server.request("/open").header("X-User", user)).statusCode();
            assertThat(Stream.of(ann, "Ym9i=", john, "CN=Ann").map(status)).containsExactly(403, 403, 200, 200);

            String edit = "{'key':'http.deny','%s':'user:%s'}";
            server.post("/actuator/resiliencechanges", edit.formatted("add", john.replace("\\", "\\\\")));
            server.post("/actuator/resiliencechanges", edit.formatted("remove", ann));
            assertThat(Stream.of(ann, john).map(status)).containsExactly(200, 403);
        }
    }

    static class UserFromHeader {
        @Bean
        CallerResolver callers() {
            return (request, principal) ->
                    new CallerResolver.Caller(request.getHeaders().getFirst("X-User"), null);
        }
    }

    /** The items of a YAML list are joined with commas, so the mistake is the item, and not the comma. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            user:ann,bob | bob
            user:ann, usr:bob | usr:bob
            ip:192.0.2.7,192.0.2.300 | 192.0.2.300
            192.0.2.7,example.org,192.0.2.8 | example.org
            header:A=b,c=d | c=d
            user:YQ==,Yg== | Yg==
            """)
    void anEntryWithNoKindIsNamedAlone(String typed, String wrong) {
        assertThatThrownBy(() -> CallerList.valueOf(typed))
                .hasMessageStartingWith('"' + wrong + "\" does not say what it is");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tenant:CN=Ann,bob", "user:CN=Ann,O=Acme, usr:bob"})
    void otherTextAfterADistinguishedNameGetsAMessage(String typed) {
        assertThatThrownBy(() -> CallerList.valueOf(typed))
                .hasMessageContaining("its own kind")
                .hasMessageContaining("distinguished name");
    }

    @Test
    void aStoredListWithSpacesAndSemicolonsInItsNamesOpensWhole(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("changes.yml"), """
                format: 1
                changes:
                  http.deny:
                    value: user:John Smith,user:Lee; Ann,ip:192.0.2.7
                    origin: run-time change 1 by operator
                history:
                - version: 1
                  at: '2026-11-27T09:00:00Z'
                  by: operator
                  action: change
                  edits:
                  - key: http.deny
                    new: user:John Smith,user:Lee; Ann,ip:192.0.2.7
                  undo: {}
                end: true
                """);

        Apps.with()
                .withPropertyValues("resilience.store.type=file", "resilience.store.path=" + file)
                .run(context -> {
                    context.getBean(Resilience.class).change("http.allow", "user:Ann Lee");

                    assertThat(context.getBean(Engine.class).sections())
                            .filteredOn(section -> section.key().equals("http"))
                            .extracting(section ->
                                    ((HttpSettings) section.settings()).deny().toString())
                            .containsExactly("user:John Smith,user:Lee; Ann,ip:192.0.2.7");
                });
    }

    @Test
    void aHugeEntryGetsAShortMessage() {
        assertThatThrownBy(() -> CallerList.valueOf("x ".repeat(200_000)))
                .message()
                .hasSizeLessThan(500);
    }
}
