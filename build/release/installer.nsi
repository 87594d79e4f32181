; The per-user Windows installer. build/release/installer.py defines VERSION and the paths.

Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
ManifestSupportedOS Win10

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define CLASSES_KEY "Software\Classes"
!define PROG_ID "Foreword.Document"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Foreword"
!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"
!define DATA_DIRECTORY "$LOCALAPPDATA\foreword"
!define MIN_WINDOWS_BUILD 17763 ; Windows 10 version 1809, the minimum for Qt

Name Foreword
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Foreword"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
BrandingText "Foreword ${VERSION}"
AllowSkipFiles off
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName Foreword
VIAddVersionKey FileDescription "Foreword installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright ""

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PANEL}"
!define MUI_WELCOMEPAGE_TITLE "Install Foreword"
!define MUI_WELCOMEPAGE_TEXT "Foreword helps you to write. Nothing that you write leaves this \
    computer.$\n$\nIt is installed just for you.$\n$\nIf you have it already, your words, settings \
    and unsaved text are kept."
!define MUI_FINISHPAGE_TITLE "Foreword is ready"
!define MUI_FINISHPAGE_TEXT "You will find it in the Start menu."
!define MUI_FINISHPAGE_RUN "$INSTDIR\foreword.exe"
!define MUI_FINISHPAGE_RUN_TEXT "&Open Foreword now"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Set $0 to 1 if either executable is running, which is detected by its write lock.
!macro DetectRunningInstance
    StrCpy $0 0
    !insertmacro CheckExecutableLock foreword.exe
    !insertmacro CheckExecutableLock foreword-cli.exe
!macroend

!macro CheckExecutableLock NAME
    ${If} ${FileExists} "$INSTDIR\${NAME}"
        ClearErrors
        FileOpen $1 "$INSTDIR\${NAME}" a
        ${IfThen} ${Errors} ${|} StrCpy $0 1 ${|}
        FileClose $1
    ${EndIf}
!macroend

; Request shutdown with --quit. The process is never killed, because it must autosave first.
!macro CloseForeword
    !insertmacro DetectRunningInstance
    ${If} $0 = 1
        ${IfNot} ${Cmd} `MessageBox MB_OKCANCEL|MB_ICONINFORMATION "Foreword is open, and will now \
            be closed. Your unsaved text is kept." /SD IDOK IDOK`
            Abort "Nothing was changed."
        ${EndIf}
    ${EndIf}
    ${DoWhile} $0 = 1
        ExecWait '"$INSTDIR\foreword.exe" --quit'
        ${For} $2 1 60
            !insertmacro DetectRunningInstance
            ${IfThen} $0 = 0 ${|} ${ExitDo} ${|}
            Sleep 250
        ${Next}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Foreword is still running. \
            Close it, then choose Retry." /SD IDCANCEL IDRETRY`
            Abort "Nothing was changed."
        ${EndIf}
    ${Loop}
!macroend

; Delete files by name, because /D= can set $INSTDIR to a directory with unrelated files.
!macro RemoveProgramFiles
    ${If} ${FileExists} "$INSTDIR\_internal\foreword_resources\*.*"
        RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    Delete "$INSTDIR\foreword.exe"
    Delete "$INSTDIR\foreword-cli.exe"
!macroend

!macro ForEachExtension ACTION
    !insertmacro ${ACTION} .txt
    !insertmacro ${ACTION} .md
    !insertmacro ${ACTION} .docx
!macroend

; Add Foreword to the "Open with" list of EXTENSION, without changing its default handler.
!macro RegisterExtension EXTENSION
    WriteRegStr HKCU "${CLASSES_KEY}\${EXTENSION}\OpenWithProgids" "${PROG_ID}" ""
!macroend

!macro UnregisterExtension EXTENSION
    DeleteRegValue HKCU "${CLASSES_KEY}\${EXTENSION}\OpenWithProgids" "${PROG_ID}"
!macroend

!macro NotifyAssociationChange
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Function .onInit
    ${IfNot} ${AtLeastBuild} ${MIN_WINDOWS_BUILD}
        MessageBox MB_ICONSTOP "Foreword needs Windows 10 (version 1809) or newer." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section Install
    !insertmacro CloseForeword
    !insertmacro RemoveProgramFiles ; Stale files from a previous version could shadow the new ones.
    SetOutPath "$INSTDIR"
    File /r "${PROGRAM}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"

    SetOutPath "$DOCUMENTS" ; The working directory for the shortcut and the finish page.
    CreateShortcut "$SMPROGRAMS\Foreword.lnk" "$INSTDIR\foreword.exe"

    WriteRegStr HKCU "${CLASSES_KEY}\${PROG_ID}" "" "Document"
    WriteRegStr HKCU "${CLASSES_KEY}\${PROG_ID}\DefaultIcon" "" "$INSTDIR\foreword.exe,0"
    WriteRegStr HKCU "${CLASSES_KEY}\${PROG_ID}\shell\open\command" "" \
        '"$INSTDIR\foreword.exe" "%1"'
    !insertmacro ForEachExtension RegisterExtension
    !insertmacro NotifyAssociationChange

    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Foreword
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\foreword.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro CloseForeword
    !insertmacro RemoveProgramFiles
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Foreword.lnk"

    !insertmacro ForEachExtension UnregisterExtension
    DeleteRegKey HKCU "${CLASSES_KEY}\${PROG_ID}"
    DeleteRegKey HKCU "${CLASSES_KEY}\Applications\foreword.exe" ; Explorer creates this key.
    !insertmacro NotifyAssociationChange
    DeleteRegValue HKCU "${RUN_KEY}" Foreword
    DeleteRegKey HKCU "${UNINSTALL_KEY}"

    ${If} ${FileExists} "${DATA_DIRECTORY}\*.*"
    ${AndIf} ${Cmd} `MessageBox MB_YESNO|MB_ICONQUESTION|MB_DEFBUTTON2 "Also delete your learned \
        words, settings, models and unsaved text?$\n$\nChoose No to keep them for next time. \
        Documents that you saved stay either way." /SD IDNO IDYES`
        RMDir /r "${DATA_DIRECTORY}"
    ${EndIf}
SectionEnd
