#include "base/path.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "sbom/contents.hpp"

namespace rigup::cli {
namespace {

struct Notice {
    ArtifactPtr package;
    sbom::License license;
    StringMap texts;
};

std::vector<Notice> notices_of(Session& session) {
    const Artifacts& packages = session.toolchain().packages;
    std::vector<Notice> notices;
    session.fetcher().store().with_packages(packages, [&](const std::vector<StoredPackage>& stored) {
        std::vector<StringMap> texts = sbom::license_texts(stored);
        notices.clear();
        for (size_t i = 0; i < stored.size(); ++i) {
            sbom::License license = sbom::declared_license(stored[i], texts[i]);
            notices.push_back({stored[i].artifact, std::move(license), std::move(texts[i])});
        }
    });
    return notices;
}

std::string notice_text(const Notice& notice) {
    const std::string rule(100, '=');
    const std::string& expression = notice.license.expression;
    const auto only_words = notice.license.references.find(expression);
    const std::string_view declared = expression.empty() ? std::string_view("not declared")
                                      : only_words != notice.license.references.end()
                                          ? cut(only_words->second, "\n").first
                                          : std::string_view(expression);
    std::string text = fmt::format("{0}\n{1} ({2})\nLicence: {3}\n{0}\n\n", rule, notice.package->title(),
                                   name_of(notice.package->kind), declared);
    for (const auto& [path, content] : notice.texts) {
        text += fmt::format("--- {} ---\n\n{}\n\n", path,
                            content.contains('\0') ? "This file is not plain text: `rigup licenses -o DIR` writes it."
                                                   : trim(content, "\r\n"));
    }
    return notice.texts.empty() ? text + "This package ships no licence text.\n\n" : text;
}

/// Has no version in it, so that a later run replaces the texts of an earlier one.
std::string notice_path(const Artifact& package, const std::string& path) {
    return safe_relative_path(fmt::format("{}/{}/{}", name_of(package.kind), package.name, path));
}

Json notice_json(const Notice& notice, bool is_written) {
    Json files = Json::array();
    for (const auto& [path, content] : notice.texts) {
        files.push_back(is_written ? Json{{"path", path}, {"file", notice_path(*notice.package, path)}}
                                   : Json{{"path", path}, {"text", content}});
    }
    return {{"name", notice.package->name},
            {"version", notice.package->version},
            {"kind", name_of(notice.package->kind)},
            {"license", notice.license.expression.empty() ? Json() : Json(notice.license.expression)},
            {"files", files}};
}

void write_notices(const std::vector<Notice>& notices, const fs::path& folder, Reporter& reporter) {
    size_t count = 0;
    make_directories(folder);
    for (const auto& notice : notices) {
        for (const auto& [path, content] : notice.texts) {
            const fs::path file = folder / notice_path(*notice.package, path);
            make_directories(file.parent_path());
            write_file(file, content);
            ++count;
        }
    }
    reporter.info("Wrote {} to {}", counted(count, "licence text"), folder.string());
}

int licenses(Session& session, const Arguments& arguments) {
    const std::string folder = arguments.value("--output");
    if (arguments.has("--output") && folder.empty()) {
        throw Error("-o needs a folder").as_usage();
    }
    const std::vector<Notice> notices = notices_of(session);
    if (!folder.empty()) {
        write_notices(notices, folder, session.reporter());
    }
    Json json = Json::array();
    Strings without_text;
    for (const auto& notice : notices) {
        if (session.wants_json()) {
            json.push_back(notice_json(notice, !folder.empty()));
        } else if (folder.empty()) {
            print(notice_text(notice));
        }
        if (notice.texts.empty()) {
            without_text.push_back(notice.package->name);
        }
    }
    if (session.wants_json()) {
        print_json(json);
    }
    if (!without_text.empty()) {
        session.reporter().warn("no licence text is shipped with {}", join(without_text, ", "));
    }
    return 0;
}

} // namespace

Subcommand licenses_command() {
    return {"licenses",
            "Collect the licence texts of the toolchain's packages",
            {{"-o,--output", Option::Takes::value, "Write them as files; by default all go to stdout", "DIR"}},
            licenses};
}

} // namespace rigup::cli
